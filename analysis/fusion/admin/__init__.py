"""The pages from data sets to a model, and from a model to its next study."""
