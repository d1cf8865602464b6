"""Which set and condition an uploaded file belongs to."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import combinations
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from cogsite.common.wording import name_some
from cogsite.errors import InputError
from studies.models import Upload
from studies.stimuli.images import content_hash, folded
from studies.stimuli.imaging.archives import Entry
from studies.stimuli.imaging.decoding import check_is_image
from studies.stimuli.imaging.formats import IMAGE_SUFFIXES
from studies.stimuli.imaging.limits import within_memory
from studies.stimuli.names import match_names
from studies.stimuli.uploads.set_folders import (
    WHOLE,
    Digests,
    Folder,
    Origin,
    key_of,
    place_folders,
    split,
    stored_sets,
)

MAX_LABEL_LENGTH = 110
TABLE_SUFFIXES = {".csv", ".tsv", ".xlsx"}
FROM_SEVERAL_ZIPS = "Its images came from several zips. Restore it if they belong together."

# Goes through an upload's files afresh, giving each with the zip that holds it, or with "".
Entries = Callable[[], Iterator[tuple[str, Entry]]]


class Place(NamedTuple):
    set: str
    condition: str


class Grouping:
    """Places an upload's files, knowing all their paths, so that an ambiguous name is never guessed at."""

    def __init__(self, upload: Upload, entries: Entries) -> None:
        self.problems: list[list[str]] = []
        self.expected: dict[str, dict[str, str]] = defaultdict(dict)
        """By set and folded condition, the files that the upload is to bring."""
        self.doubts: dict[str, str] = {}
        """By set, why a researcher should look at it before any study does."""
        self.named_by_folders: list[str] = []
        self.matches: dict[str, Any] | None = None
        self._entries = entries
        self._placed: dict[PurePosixPath, list[Place]] = defaultdict(list)
        self._refused: dict[PurePosixPath, str] = {}
        self._spellings: dict[tuple[str, str], str] = {}
        sets = stored_sets(upload.collection)
        self.stored = {each.name: each for each in sets}
        """The sets as they were before."""
        for name in self.stored:
            self._spelling("set", name)
        for condition in upload.collection.stimuli.order_by().values_list("condition", flat=True).distinct():
            self._spelling("condition", condition)
        if upload.layout == Upload.Layout.TABLE:
            self._follow_table(upload)
        elif upload.layout != Upload.Layout.SINGLE:
            self._follow_folders(upload.layout)

    def places(self, path: PurePosixPath) -> list[Place]:
        """One file can stand in several sets of a table. A table among the files stands in none."""
        if path in self._placed or path.suffix.lower() in TABLE_SUFFIXES:
            return self._placed.get(path, [])
        raise InputError(self._refused.get(path, "The table does not list this file."))

    def _spelling(self, role: str, label: str) -> str:
        return self._spellings.setdefault((role, folded(label)), label.strip())

    def _expect(self, file: str, set_name: str, condition: str) -> Place:
        if max(len(set_name), len(condition)) > MAX_LABEL_LENGTH:
            raise InputError(f"Names of sets and conditions can have at most {MAX_LABEL_LENGTH} characters.")
        if not (folded(set_name) and folded(condition)):
            raise InputError("A set or a condition cannot have a blank name.")
        place = Place(self._spelling("set", set_name), self._spelling("condition", condition))
        self.expected[place.set].setdefault(folded(condition), file)
        return place

    def _place(self, path: PurePosixPath, set_name: str, condition: str) -> None:
        try:
            place = self._expect(str(path), set_name, condition)
        except InputError as error:
            self._refused[path] = str(error)
        else:
            self._placed[path].append(place)

    def _follow_table(self, upload: Upload) -> None:
        paths = {str(entry.path): entry.path for _, entry in self._entries()}
        try:
            matches = match_names((row[0] for row in upload.table), paths, upload.image_names, shared=True)
        except InputError as error:
            self._refused = dict.fromkeys(paths.values(), str(error))
            return
        self.matches = matches.shown()
        for file, set_name, condition in upload.table:
            stored = self.stored.get(self._spelling("set", set_name))
            if file in matches.found:
                self._place(paths[matches.found[file]], set_name, condition)
            # The whole table may come again with the one file that was missing.
            elif not (stored and folded(condition) in stored.digests):
                self.problems.append([file, _unmatched(matches.doubts.get(file, ()))])
                with suppress(InputError):
                    self._expect(file, set_name, condition)

    def _follow_folders(self, layout: str) -> None:
        pictures = list(self._pictures())
        folders: dict[Origin, Folder] = {}
        for _, path in pictures:
            origin, condition = split(path, layout)
            folders.setdefault(key_of(origin), Folder(origin)).files.setdefault(folded(condition), path)
        place_folders(folders.values(), list(self.stored.values()), layout, self._digests)
        self.named_by_folders = [each.set_name for each in folders.values() if each.has_namesake]
        strays = list(self._refused)
        by_zip: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        for zip_name, path in pictures:
            origin, condition = split(path, layout)
            folder = folders[key_of(origin)]
            if folder.doubt:
                self._refused[path] = folder.doubt
                continue
            if path not in self._placed:
                self._place(path, folder.set_name, condition)
            by_zip[folder.set_name][zip_name].add(folded(condition))
        if layout == Upload.Layout.FOLDER_PER_SET:
            self.doubts = {
                name: FROM_SEVERAL_ZIPS for name, zips in by_zip.items() if _unrelated(zips.values())
            }
        # notes.txt is no part of its set, but blurred.psd is where other sets have a blurred.jpg.
        for path in strays:
            origin, condition = split(path, layout)
            beside = folders.get(key_of(origin))
            if (
                beside
                and beside.set_name in self.expected
                and ("condition", folded(condition)) in self._spellings
            ):
                self.expected[beside.set_name].setdefault(folded(condition), str(path))

    def _pictures(self) -> Iterator[tuple[str, PurePosixPath]]:
        """The files that are meant as pictures, damaged or not. The others are refused."""
        for zip_name, entry in self._entries():
            suffix = entry.path.suffix.lower()
            if suffix in TABLE_SUFFIXES:
                continue
            try:
                if not entry.path.parent.name:
                    raise InputError("This file is in no folder, so it belongs to no set.")
                if suffix not in IMAGE_SUFFIXES:
                    with within_memory():
                        check_is_image(entry.read())
            except InputError as error:
                self._refused[entry.path] = str(error)
            else:
                yield zip_name, entry.path

    def _digests(self, paths: set[PurePosixPath]) -> Digests:
        digests = {}
        for _, entry in self._entries() if paths else ():
            if entry.path in paths:
                with suppress(InputError), within_memory():
                    digests[entry.path] = content_hash(entry.read())
        return digests


def _unmatched(candidates: tuple[str, ...]) -> str:
    if not candidates:
        return "The table lists this file, but the upload does not have it."
    return (
        f"{'Several uploaded files have this name' if len(candidates) > 1 else 'This name is in doubt'}: "
        f"it could mean {name_some(candidates)}. Give the whole path in the table, or under “Image names”."
    )


def _unrelated(parts: Iterable[set[str]]) -> bool:
    """Whether two of these groups of conditions could each be a set of its own."""
    whole = [part for part in parts if len(part) >= WHOLE]
    return any(one.isdisjoint(other) for one, other in combinations(whole, 2))
