"""The images to score, each with its set and condition."""

from collections.abc import Sequence
from dataclasses import dataclass

from analysis.features.pictures import Picture
from cogsite.common.errors import InputError
from cogsite.common.wording import flag, name_some
from revision.engine.conditions import CONDITIONS, ORIGINAL

MAX_CONDITIONS = 20


@dataclass(frozen=True)
class SetImage:
    set: str
    condition: str
    picture: Picture
    """Its name is the one that a table of scores must use."""
    photograph_digest: str = ""
    """Of the file that it was revised from, where that is known."""


def ordered_conditions(conditions: Sequence[str], reference: str) -> list[str]:
    """The reference, then the method's conditions, then a researcher's own."""
    present = set(conditions)
    if len(present) < 2:
        raise InputError("There is nothing to compare: the sets need images in two or more conditions.")
    if len(present) > MAX_CONDITIONS:
        raise InputError(
            f"The sets have {len(present):,} conditions, and the limit is {MAX_CONDITIONS}. "
            "A condition must have the same name in every set."
        )
    if reference not in present:
        raise InputError(
            f"No set has the condition “{reference}”. Choose the one to compare with{flag('--reference')} "
            f"from {name_some(sorted(present), MAX_CONDITIONS)}."
        )
    order = dict.fromkeys([reference, ORIGINAL, *CONDITIONS, *sorted(present)])
    return [condition for condition in order if condition in present]
