"""Projects, their teams and their libraries of attributes."""
