"""Stored files, downloads, and deletion that does not hold up participants."""
