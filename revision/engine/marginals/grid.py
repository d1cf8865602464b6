"""The grid of patches laid over a photograph. Free of torch, so a size can be checked before queueing."""

from math import sqrt

from revision.engine.recipe import RevisionError

MIN_SIDE_PX = 32
MAX_ASPECT_RATIO = 12


def check_size(*, width: int, height: int) -> None:
    """Raise `RevisionError` if an image of this size cannot be revised."""
    short, long = sorted((width, height))
    if short > 0 and long > MAX_ASPECT_RATIO * short:
        raise RevisionError(
            f"The image is too elongated to revise ({width} x {height} pixels). "
            f"Crop it so that one side is at most {MAX_ASPECT_RATIO} times the other."
        )
    if short < MIN_SIDE_PX:
        raise RevisionError(
            f"The image is too small to revise ({width} x {height} pixels). "
            f"Each side needs at least {MIN_SIDE_PX} pixels."
        )


def grid_shape(*, width: int, height: int, patches: int) -> tuple[int, int]:
    """Rows and columns of about `patches` square patches, in the image's own proportions."""
    check_size(width=width, height=height)
    return round(sqrt(patches * height / width)), round(sqrt(patches * width / height))
