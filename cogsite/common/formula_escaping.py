"""Keep spreadsheets from running a CSV cell as a formula, and undo that on reading."""

import re

# Text that already looks guarded is guarded again, so that unguard_cell is an exact inverse.
_FORMULA_START = re.compile(r"'*[=+\-@\t\r]")
_PLAIN_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)


def guard_cell(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would evaluate. Plain numbers are left alone."""
    if _FORMULA_START.match(text) and not _PLAIN_NUMBER.fullmatch(text):
        return "'" + text
    return text


def unguard_cell(text: str) -> str:
    """Remove the apostrophe that `guard_cell` adds."""
    if text.startswith("'") and _FORMULA_START.match(text):
        return text[1:]
    return text
