"""The images to score, each with its set and condition, and how to read them from a folder of sets."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from analysis.features.pictures import Picture
from cogsite.common.wording import flag, name_some
from cogsite.errors import InputError
from revision import maps
from revision.engine.conditions import CONDITIONS, ORIGINAL
from studies.stimuli.imaging.formats import IMAGE_SUFFIXES
from studies.tables import clean_cell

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


def read_sets(folder: Path) -> list[SetImage]:
    """Each folder inside is a set, and each image in it is named after its condition."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Give the one that cogsite revise wrote.")
    paths = sorted(path for path in folder.glob("*/[!.]*") if path.suffix.lower() in IMAGE_SUFFIXES)
    drawn_maps = {path.with_name(f"{path.stem}-{name}.png") for path in paths for name in maps.NAMES}
    images: dict[tuple[str, str], SetImage] = {}
    for path in paths:
        # Earlier results may lie beside the sets, and their figures are images too.
        if path in drawn_maps or (path.parent / "summary.json").exists():
            continue
        place = clean_cell(path.parent.name), clean_cell(path.stem)
        if place in images:
            raise InputError(f"{path.parent} has two images for the condition “{path.stem}”. Remove one.")
        images[place] = SetImage(*place, Picture.from_path(path, f"{path.parent.name}/{path.name}"))
    if not images:
        raise InputError(f"{folder} holds no sets. They are folders of images, such as cat/original.png.")
    return list(images.values())
