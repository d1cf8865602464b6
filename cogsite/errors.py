class InputError(Exception):
    """Something the user can put right. Its message is shown to them as it is, with no traceback."""
