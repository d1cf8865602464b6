"""Importing these registers their jobs and chores."""

from studies import deletion, places, simulation, uploads, write_ahead_log
from studies.copying import imports
from studies.quality import review
from studies.recruitment import sona

__all__ = ["deletion", "imports", "places", "review", "simulation", "sona", "uploads", "write_ahead_log"]
