"""Read sets from the folder that `cogsite revise` writes."""

from pathlib import Path

from analysis.features.pictures import Picture
from analysis.scoring.sets import SetImage
from cogsite.common.errors import InputError
from revision import maps
from studies.stimuli.imaging.formats import IMAGE_SUFFIXES
from studies.tables import clean_cell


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
