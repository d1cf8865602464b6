"""Finding the edits that lower a loss, and rendering the pictures."""
