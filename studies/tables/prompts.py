"""jsPsych's stimuli in HTML, which hold an image and perhaps the question about it."""

import html
import re

from studies.tables.table import Table
from studies.tables.text import header_key

PROMPT = "prompt"

_IMAGE_TAG = re.compile(r"""<img\b[^<>]{0,500}?\bsrc\s*=\s*["']?([^"'<>]+?)["'>]""", re.IGNORECASE)
_TAG = re.compile(r"<[^<>]*>")


def image_in(cell: str) -> str:
    sources = _IMAGE_TAG.findall(cell)
    return sources[0] if len(sources) == 1 else cell


def add_prompts(table: Table) -> None:
    """Where the words beside the images differ, give them a column, so that they can have a role."""
    headers = {header_key(header): header for header in table.written}
    if not (stimulus := headers.get("stimulus")):
        return
    cells = table.cells[stimulus]
    words = {cell: _words(cell) for cell in cells.unique() if image_in(cell) != cell}
    if len(set(words.values())) > 1:
        header = f"{PROMPT} in {stimulus}" if PROMPT in headers else PROMPT
        table.add_column(header, cells.map(lambda cell: words.get(cell, "")))
        table.notes.append(f"“{header}” holds the words beside the image in “{stimulus}”.")


def _words(cell: str) -> str:
    """Without numbers, which count the trials."""
    return " ".join(re.sub(r"\d+", "", html.unescape(_TAG.sub(" ", cell))).split())
