"""What the analyses share in taking tables from a command or a form."""
