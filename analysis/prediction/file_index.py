from collections import defaultdict
from collections.abc import Mapping

from studies.tables import clean_cell

# A file's name, and then its folders from the innermost.
Steps = tuple[str, ...]


class FileIndex:
    """Finds files by path, even if one side names more folders, or the question omits the extension."""

    def __init__(self, paths: Mapping[int, str]) -> None:
        # Hundreds of sets each have an original.png, so a name alone would leave a long search.
        self._whole: dict[Steps, list[int]] = defaultdict(list)
        self._by_ending: dict[Steps, list[int]] = defaultdict(list)
        for key, path in paths.items():
            name, *folders = _steps_up(path)
            for spelling in {name, _stem(name)}:
                steps = (spelling, *folders)
                self._whole[steps].append(key)
                for length in range(1, len(steps)):
                    self._by_ending[steps[:length]].append(key)

    def matches(self, path: str) -> list[int]:
        steps = _steps_up(path)
        if exact := self._whole.get(steps):
            return list(exact)
        shorter = [key for length in range(1, len(steps)) for key in self._whole.get(steps[:length], ())]
        return sorted([*shorter, *self._by_ending.get(steps, ())])


def _steps_up(path: str) -> Steps:
    """pathlib would take several times as long, which shows with 20,000 files."""
    steps = clean_cell(path).replace("\\", "/").split("/")
    if "" not in steps and "." not in steps:
        return tuple(reversed(steps))
    root = () if steps[0] else ("/",)
    return (*(step for step in reversed(steps) if step not in ("", ".")), *root) or ("",)


def _stem(name: str) -> str:
    stem, _, suffix = name.rpartition(".")
    return stem if stem and suffix else name
