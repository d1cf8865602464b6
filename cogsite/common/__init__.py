"""Small helpers that every app may import."""
