"""Pictures that cogsite draws itself. No Django."""
