"""Tables with gaps: the normal model, multiple imputation and pooling."""
