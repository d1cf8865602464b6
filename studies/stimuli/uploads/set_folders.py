"""Which set each folder of an upload is: a new one, or one that it completes or corrects.

A file's path without its condition is its set's origin. `animals/02/sharp.jpg` and, with a folder per
condition, `animals/sharp/02.jpg` both have the origin `animals/02`.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from cogsite.common.naming import first_free
from cogsite.common.wording import name_some
from studies import models
from studies.models import StimulusSet, Upload
from studies.stimuli.images import folded

Origin = tuple[str, ...]
Digests = Mapping[PurePosixPath, str]
WHOLE = StimulusSet.MIN_SIZE


def split(path: PurePosixPath, layout: str) -> tuple[Origin, str]:
    """Its origin as spelt, and its condition."""
    if layout == Upload.Layout.FOLDER_PER_SET:
        return path.parent.parts, path.stem
    return (*path.parent.parent.parts, path.stem), path.parent.name


def key_of(origin: Iterable[str]) -> Origin:
    return tuple(map(folded, origin))


@dataclass(eq=False)
class Stored:
    """A set that the collection holds. Its origins and conditions are folded."""

    name: str
    awaited: set[str]
    origins: set[Origin] = field(default_factory=set)
    digests: dict[str, str] = field(default_factory=dict)

    @property
    def known(self) -> set[str]:
        return self.awaited | self.digests.keys()


def stored_sets(collection: models.Collection) -> list[Stored]:
    """An image's name is the path that it came by, so no release has had to store its origin."""
    rows = collection.sets.values_list("pk", "name", "faults")
    sets = {pk: Stored(name, set(faults) - {StimulusSet.AS_A_WHOLE}) for pk, name, faults in rows}
    for pk, name, condition, digest in collection.stimuli.values_list(
        "set", "name", "condition", "content_hash"
    ):
        if pk not in sets:
            continue
        sets[pk].digests[folded(condition)] = digest
        for layout in (Upload.Layout.FOLDER_PER_SET, Upload.Layout.FOLDER_PER_CONDITION):
            origin, named = split(PurePosixPath(name), layout)
            if origin and folded(named) == folded(condition):
                sets[pk].origins.add(key_of(origin))
    for each in sets.values():
        each.origins = each.origins or {key_of(each.name.split("/"))}
    return list(sets.values())


@dataclass(eq=False)
class Folder:
    """The uploaded pictures of one origin, by folded condition."""

    spelt: Origin
    files: dict[str, PurePosixPath] = field(default_factory=dict)
    set_name: str = ""
    # Why it is in no set.
    doubt: str = ""
    # Whether its set is new, and needed more than the last step of its origin for a name.
    has_namesake: bool = False

    @property
    def origin(self) -> Origin:
        return key_of(self.spelt)


def place_folders(
    folders: Collection[Folder],
    sets: list[Stored],
    layout: str,
    digests_of: Callable[[set[PurePosixPath]], Digests],
) -> None:
    """Give each folder a set's name or a doubt."""
    by_origin = {origin: each for each in sets for origin in each.origins}
    free = dict.fromkeys(sets)
    for folder in folders:
        if stored := by_origin.get(folder.origin):
            free.pop(stored, None)
            _join_own(folder, stored, layout)
    namesakes = defaultdict(list)
    for stored in free:
        for last in {origin[-1] for origin in stored.origins}:
            namesakes[last].append(stored)
    moved = {
        folder: namesakes[folder.origin[-1]]
        for folder in folders
        if folder.origin not in by_origin and folder.origin[-1] in namesakes
    }
    digests = digests_of({path for folder in moved for path in folder.files.values()})
    _Namesakes(moved, sets, digests).join()
    _name_new(folders, sets)


def _join_own(folder: Folder, stored: Stored, layout: str) -> None:
    # With a folder per condition, new conditions always come in folders of their own.
    if layout == Upload.Layout.FOLDER_PER_SET and _are_two_sets(folder, stored):
        folder.doubt = (
            f"Set “{stored.name}” came from a folder of this name, with other conditions. For a new set, "
            "rename the folder. To add to that set, upload these together with one of its own files."
        )
    else:
        folder.set_name = stored.name


def _are_two_sets(folder: Folder, stored: Stored) -> bool:
    return min(len(folder.files), len(stored.digests)) >= WHOLE and stored.known.isdisjoint(folder.files)


class _Namesakes:
    """Folders that are named like stored sets, but lie elsewhere. A wrong guess could replace an image."""

    def __init__(self, moved: Mapping[Folder, list[Stored]], sets: list[Stored], digests: Digests) -> None:
        self.moved, self.digests = moved, digests
        self.usual_conditions = {frozenset(each.digests) for each in sets}
        # Such as v2 for v1. One set that is the same in both shows it for all the others.
        self.renamings = {
            renaming
            for folder, namesakes in moved.items()
            for stored in namesakes
            if len(self._unchanged(folder, stored)) == len(folder.files) >= WHOLE
            for renaming in _renamings(folder, stored)
        }

    def join(self) -> None:
        chosen = {}
        for folder, namesakes in self.moved.items():
            verdicts = {stored: self._is_same(folder, stored) for stored in namesakes}
            same = [stored for stored, verdict in verdicts.items() if verdict]
            same = [stored for stored in same if folder.files.keys() <= stored.known] or same
            if len(same) == 1:
                chosen[folder] = same[0]
            elif unsure := same or [stored for stored, verdict in verdicts.items() if verdict is None]:
                folder.doubt = _could_be(unsure)
        claims = Counter(chosen.values())
        for folder, stored in chosen.items():
            if claims[stored] == 1:
                folder.set_name = stored.name
            else:
                folder.doubt = _could_be([stored])

    def _unchanged(self, folder: Folder, stored: Stored) -> set[str]:
        present = folder.files.keys() & stored.digests.keys()
        return {each for each in present if stored.digests[each] == self.digests.get(folder.files[each])}

    def _is_same(self, folder: Folder, stored: Stored) -> bool | None:
        """None if that cannot be told."""
        unchanged = self._unchanged(folder, stored)
        rest = folder.files.keys() - unchanged
        if rest.isdisjoint(stored.digests) and (rest <= stored.awaited or self._completes(stored, rest)):
            return True
        if not self.renamings.isdisjoint(_renamings(folder, stored)):
            return True
        if any(_ends_with(origin, folder.origin) for origin in stored.origins):
            return not _are_two_sets(folder, stored)
        if len(folder.files) >= WHOLE and not unchanged:
            return False
        return any(_ends_with(folder.origin, origin) for origin in stored.origins) or None

    def _completes(self, stored: Stored, conditions: set[str]) -> bool:
        together = frozenset(conditions | stored.digests.keys())
        return len(stored.digests) < WHOLE and together in self.usual_conditions


def _renamings(folder: Folder, stored: Stored) -> set[tuple[str, str]]:
    """The outermost folders of both, where nothing else differs."""
    outermost, *rest = folder.origin
    return {(outermost, origin[0]) for origin in stored.origins if list(origin[1:]) == rest}


def _ends_with(origin: Origin, ending: Origin) -> bool:
    return origin[-len(ending) :] == ending


def _could_be(sets: list[Stored]) -> str:
    origins = name_some(["/".join(min(each.origins)) for each in sets])
    return (
        f"This could start a new set, or belong with {origins}. To add to a set or correct it, upload the "
        "file in the same folders as before. For a new set, use a name that no other has."
    )


def _name_new(folders: Collection[Folder], sets: list[Stored]) -> None:
    """By the shortest ending of its origin that no other shares."""
    origins = {folder.origin for folder in folders}.union(*(each.origins for each in sets))
    uses = Counter(origin[start:] for origin in origins for start in range(len(origin)))
    taken = {folded(each.name) for each in sets}
    for folder in folders:
        if folder.set_name or folder.doubt:
            continue
        origin = folder.origin
        start = next((start for start in reversed(range(len(origin))) if uses[origin[start:]] == 1), 0)
        folder.set_name = _free_name("/".join(step.strip() for step in folder.spelt[start:]), taken)
        folder.has_namesake = folded(folder.set_name) != origin[-1]
        taken.add(folded(folder.set_name))


def _free_name(name: str, taken: set[str]) -> str:
    return first_free(
        name, numbered=lambda number: f"{name} ({number})", is_taken=lambda each: folded(each) in taken
    )
