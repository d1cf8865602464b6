"""The admin's frame: its header, its home page, and forms that act once."""
