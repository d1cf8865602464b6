"""Importing these registers their jobs and chores."""

from studies import deletion, held_tables, places, simulation, uploads, write_ahead_log
from studies.copying import imports
from studies.quality import review
from studies.recruitment import sona

__all__ = [
    "deletion",
    "held_tables",
    "imports",
    "places",
    "review",
    "simulation",
    "sona",
    "uploads",
    "write_ahead_log",
]
