"""An image to describe, which is read only if one of its features is not in the cache."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from cogsite.errors import InputError
from studies.stimuli.imaging.decoding import decode


@dataclass(frozen=True)
class Picture:
    name: str
    digest: str
    """The SHA-256 of the file."""
    read: Callable[[], bytes]

    @classmethod
    def from_bytes(cls, name: str, content: bytes) -> "Picture":
        return cls(name, hashlib.sha256(content).hexdigest(), lambda: content)

    @classmethod
    def from_path(cls, path: Path, name: str | None = None) -> "Picture":
        try:
            with path.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
        except OSError as error:
            raise InputError(f"Cannot read the image {path}: {error.strerror}.") from None
        return cls(name or str(path), digest, path.read_bytes)

    def decode(self) -> Image.Image:
        """Upright sRGB, as participants would see it."""
        try:
            return decode(self.read()).image
        except InputError as error:
            raise UnreadableImage(self, str(error)) from error


class UnreadableImage(InputError):
    def __init__(self, picture: Picture, reason: str) -> None:
        super().__init__(f"{picture.name}: {reason}")
        self.picture = picture
