"""Stored analyses: their jobs, whose answers they rest on, and their downloads."""
