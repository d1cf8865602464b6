"""The estimators behind fusion. No Django."""
