"""Fitting structural equation models."""
