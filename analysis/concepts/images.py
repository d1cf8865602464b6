"""Images as the network sees them, and the two groups that a comparison takes."""

import hashlib
import io
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass

from PIL import Image

from cogsite.common.wording import name_some
from cogsite.errors import InputError
from revision.engine.concepts.settings import INPUT_PX
from studies.stimuli.imaging.encoding import encode_png, shrink

MIN_IMAGES, MAX_IMAGES = 2, 2000


def network_view(image: Image.Image) -> Image.Image:
    """Squeezed, not cropped, so that every part of the picture counts."""
    return shrink(image, (INPUT_PX, INPUT_PX))


def pixel_hash(image: Image.Image) -> str:
    return hashlib.sha256(image.tobytes()).hexdigest()


@dataclass(frozen=True)
class Group:
    label: str
    images: dict[str, Image.Image]
    """Network views by name. Paired groups use the same names."""

    def zipped(self) -> bytes:
        data = io.BytesIO()
        with zipfile.ZipFile(data, "w") as archive:
            for name, image in self.images.items():
                archive.writestr(zipfile.ZipInfo(f"{name}.png"), encode_png(image))
        return data.getvalue()

    @classmethod
    def unzipped(cls, label: str, data: bytes) -> "Group":
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            files = {name.removesuffix(".png"): archive.read(name) for name in archive.namelist()}
        return cls(label, {name: Image.open(io.BytesIO(png)).convert("RGB") for name, png in files.items()})


def check_group_size(label: str, count: int) -> None:
    if not MIN_IMAGES <= count <= MAX_IMAGES:
        raise InputError(
            f"A comparison takes {MIN_IMAGES} to {MAX_IMAGES:,} images a side, and “{label}” has {count:,}."
        )


def check_pairs(first: Iterable[str], second: Iterable[str]) -> None:
    if alone := sorted(set(first) ^ set(second)):
        raise InputError(f"Paired images need the same name on both sides. No partner: {name_some(alone)}.")
