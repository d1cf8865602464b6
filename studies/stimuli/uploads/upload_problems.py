"""What uploads have left out, for as long as it is still missing."""

from collections.abc import Iterable
from pathlib import PurePosixPath

from studies.models import Collection, StimulusSet, Upload
from studies.stimuli.names import match_names

_DROPPED = " It is dropped for now."


def set_problem(stimulus_set: StimulusSet) -> list[str]:
    return [stimulus_set.name, stimulus_set.note + _DROPPED]


def outstanding(collection: Collection) -> list[tuple[str, str]]:
    """Each path or set with its reason, from the latest upload back."""
    rows = collection.uploads.filter(dismissed=False).values_list("problems", "resolved")
    found: dict[tuple[str, str], None] = {}
    for problems, resolved in rows:
        gone = set(resolved)
        found |= {(path, reason): None for path, reason in problems if path not in gone}
    dropped = {
        tuple(set_problem(each))
        for each in collection.sets.filter(dropped=True).only("name", "note", "collection")
    }
    return [problem for problem in found if problem in dropped or not problem[1].endswith(_DROPPED)]


def resolve_earlier(upload: Upload, paths: Iterable[str]) -> None:
    """This upload has dealt with these files, and has its own word on any that are still bad."""
    earlier = upload.collection.uploads.filter(pk__lt=upload.pk, dismissed=False).exclude(problems=[])
    stems = set(map(_stem, paths))
    for each in earlier.only("problems", "resolved", "collection"):
        files = {path for path, reason in each.problems if not reason.endswith(_DROPPED)} - set(each.resolved)
        found = match_names(map(_stem, files), stems, shared=True).found
        if resolved := [path for path in files if _stem(path) in found]:
            each.resolved += resolved
            each.save(update_fields=["resolved"])


def dismiss(collection: Collection) -> None:
    collection.uploads.update(dismissed=True)


def _stem(path: str) -> str:
    """A file that could not be read often comes back in another format."""
    return path.removesuffix(PurePosixPath(path).suffix)
