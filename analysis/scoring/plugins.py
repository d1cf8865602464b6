"""Scorers that packages provide. Listing them imports none, so a web process may do it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.metadata import EntryPoint, entry_points
from importlib.util import find_spec

from PIL import Image

from cogsite.common.wording import name_some
from cogsite.errors import InputError

GROUP = "cogsite.scorers"
RESMEM = EntryPoint("resmem", "analysis.scoring.memorability:load", GROUP)
RESMEM_MEASURE = "memorability"
RESMEM_LICENCE = "ResMem’s licence allows non-commercial use only."


@dataclass(frozen=True)
class Scorer:
    """What an entry point's function returns when it is called with the name of a torch device."""

    measure: str
    """What is scored, such as "memorability"."""
    about: str
    """The model and its licence, as the report should state them."""
    score: Callable[[Sequence[Image.Image]], Sequence[float]]
    """From a few upright sRGB images of any size to a number for each. Higher means more."""
    threshold: float | None = None
    """A score above this is classed positive."""
    version: str = ""
    """If given, scores are cached by image content until it changes."""


def installed_scorers() -> dict[str, EntryPoint]:
    built_in = [RESMEM] if find_spec("resmem") else []
    return {point.name: point for point in (*built_in, *entry_points(group=GROUP))}


def find_scorer(name: str) -> EntryPoint:
    installed = installed_scorers()
    if name in installed:
        return installed[name]
    if name == RESMEM.name:
        raise InputError(f"Memorability needs the package resmem: pip install resmem. {RESMEM_LICENCE}")
    others = f"Choose from {name_some(sorted(installed), 12)}." if installed else "None is installed."
    raise InputError(f"There is no scorer named “{name}”. {others}")
