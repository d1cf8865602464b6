"""The ways in which two names of one image can differ."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from studies.tables import clean_cell

# Only these count as extensions, so that img1.5 is not taken for img1.
_EXTENSIONS = {
    **{each: each for each in ("png", "webp", "gif", "bmp", "avif", "svg", "ppm", "pgm", "jp2", "mpo")},
    **dict.fromkeys(("jpg", "jpeg", "jpe", "jfif"), "jpg"),
    **dict.fromkeys(("tif", "tiff"), "tif"),
    **dict.fromkeys(("heic", "heif"), "heic"),
}
_FOLDERS = re.compile(r"^.*/", re.MULTILINE)
_EXTENSION = re.compile(rf"\.(?<=.\.)(?:{'|'.join(_EXTENSIONS)})$", re.MULTILINE)

# A file's name without its extension, and then its folders from the innermost.
Steps = tuple[str, ...]
# Names with their extensions.
_Entries = dict[Steps, list[tuple[str, str]]]


class Spelling(NamedTuple):
    steps: Steps
    extension: str

    @classmethod
    def of(cls, name: str, *, folded: bool) -> "Spelling":
        """pathlib would take several times as long, which shows with 20,000 files."""
        cleaned = clean_cell(name)
        *folders, file = (_fold(cleaned) if folded else cleaned).replace("\\", "/").split("/")
        stem, extension = _split(file)
        steps = (stem, *(each for each in reversed(folders) if each not in ("", "."))) if folders else (stem,)
        return cls(steps, _EXTENSIONS[extension] if folded and extension else extension)

    def takes(self, extension: str) -> bool:
        return self.extension == extension or not (self.extension and extension)


def bare(names: Collection[str]) -> list[str]:
    """Without folders, extension and capitals. Names that differ in this have nothing in common."""
    # As one text, which is several times as fast for 50,000 names.
    text = "\n".join([clean_cell(name).replace("\n", " ") for name in names])
    text = _EXTENSION.sub("", _FOLDERS.sub("", _fold(text).replace("\\", "/")))
    return text.split("\n") if names else []


def alike(one: str, other: str) -> bool:
    """Whether one says nothing that contradicts the other."""
    first, second = Spelling.of(one, folded=True), Spelling.of(other, folded=True)
    return first.takes(second.extension) and all(map(str.__eq__, first.steps, second.steps))


class SpellingIndex:
    """Hundreds of sets each have an original.png, so a file's name alone would leave a long search."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = list(names)
        self._built: dict[bool, tuple[_Entries, _Entries]] = {}

    def _entries(self, folded: bool) -> tuple[_Entries, _Entries]:
        """By whole path, and by each shorter ending. Most tables never need the folded ones."""
        if folded not in self._built:
            whole, endings = self._built[folded] = defaultdict(list), defaultdict(list)
            for name in self._names:
                steps, extension = Spelling.of(name, folded=folded)
                whole[steps].append((name, extension))
                for length in range(1, len(steps)):
                    endings[steps[:length]].append((name, extension))
        return self._built[folded]

    def closest(self, name: str) -> tuple[int, list[str]]:
        """The names that are most like this one, and their distance from it, from 1 to 4."""
        ways = ((False, False), (False, True), (True, False), (True, True))
        for distance, (other_folders, folded) in enumerate(ways, start=1):
            spelling = Spelling.of(name, folded=folded)
            steps, (whole, endings) = spelling.steps, self._entries(folded)
            if other_folders:
                shorter = (whole.get(steps[:length], []) for length in range(1, len(steps)))
                entries = sum(shorter, endings.get(steps, []))
            else:
                entries = whole.get(steps, [])
            if found := [other for other, extension in entries if spelling.takes(extension)]:
                return distance, found
        return len(ways), []


def _fold(name: str) -> str:
    if not name.isascii():
        name = unicodedata.normalize("NFKC", name)
    return name.casefold().replace(" ", "_").replace("-", "_")


def _split(file: str) -> tuple[str, str]:
    stem, _, extension = file.rpartition(".")
    return (stem, extension) if stem and extension.lower() in _EXTENSIONS else (file, "")
