"""The researcher's table of each file's set and condition."""

from collections import defaultdict
from typing import NamedTuple

from cogsite.errors import InputError
from studies.models import Collection, StimulusSet
from studies.stimuli.images import folded
from studies.tables import Account, Declarations, Role, Wanted

# The declarations that mean something for a table with no numbers.
TABLE_OPTIONS = ("sheet", "header_line", "column", "keep_rows", "drop_rows", "drop_lines")
WANTED = Wanted(
    [
        Role("file", "filename file_name path image", required=True),
        Role("set", "set_name set_id", required=True),
        Role("condition", required=True),
    ]
)


class SetTable(NamedTuple):
    rows: list[list[str]]
    """[file, set, condition]"""
    account: Account


def read_set_table(
    data: bytes, name: str, *, collection: Collection, declared: Declarations | None = None
) -> SetTable:
    """It is checked before any image is looked at. `collection` may be unsaved."""
    from studies.tables.reading import read

    with read(data, name=name, wanted=WANTED, declared=declared) as table:
        rows = []
        conditions: dict[str, set[str]] = defaultdict(set)
        for line, file, set_name, condition in table.by_role()[["file", "set", "condition"]].itertuples():
            if not (file and set_name and condition):
                raise InputError(f"{name}, line {line}: every row needs a file, a set and a condition.")
            if folded(condition) in conditions[folded(set_name)]:
                raise InputError(
                    f"{name}, line {line}: set “{set_name}” already has the condition “{condition}”."
                )
            conditions[folded(set_name)].add(folded(condition))
            rows.append([file, set_name, condition])
        if not rows:
            raise InputError(f"{name} has no rows below its header.")
        # One row is enough to complete or correct a set.
        stored = set(map(folded, collection.sets.values_list("name", flat=True))) if collection.pk else set()
        for set_name, found in conditions.items():
            if set_name not in stored and (problem := StimulusSet.size_problem(len(found))):
                raise InputError(f"{name}: set “{set_name}” {problem}")
    return SetTable(rows, table.account())
