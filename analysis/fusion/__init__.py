"""Perception models: factor analysis and structural models, of one data set or of several fused."""
