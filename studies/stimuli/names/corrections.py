"""The researcher's own word on which names are one image: typed in the admin, or in a command's file."""

import re
from collections.abc import Iterable, Mapping

from cogsite.errors import InputError
from studies.tables import Role, Wanted, clean_cell

Corrections = Mapping[str, str]
"""From a name to the image that it means, or to "" for none. `TABLE: name` speaks of one table only.

A name may hold one *, which stands for the same text on both sides.
"""

_SPACED_EQUALS = re.compile(r"\t| =(?: |$)")
_WANTED = Wanted([Role("image", "file", required=True), Role("same_as", required=True), Role("data_set")])


def qualified(table: str, name: str) -> str:
    return f"{table}: {name}" if table else name


def parse_corrections(text: str) -> dict[str, str]:
    """From lines such as `face4 = face4.jpg`, or two columns pasted from a spreadsheet."""
    pairs = []
    for line in filter(str.strip, text.splitlines()):
        sides = _SPACED_EQUALS.split(line) if _SPACED_EQUALS.search(line) else line.split("=")
        if len(sides) != 2:
            raise InputError(
                f"Write “{line.strip()}” as “name = other name”, or as “name =” to keep it apart."
            )
        pairs.append((clean_cell(sides[0]), clean_cell(sides[1])))
    return _checked(pairs)


def write_corrections(corrections: Corrections) -> str:
    return "\n".join(f"{name} = {same_as}".rstrip() for name, same_as in corrections.items())


def read_corrections(data: bytes, *, name: str) -> dict[str, str]:
    """From a table with the columns of image_matches.csv."""
    from studies.tables.reading import read

    with read(data, name=name, wanted=_WANTED) as table:
        rows = table.by_role().reindex(columns=["data_set", "image", "same_as"], fill_value="")
        return _checked((qualified(own, image), same_as) for own, image, same_as in rows.to_numpy())


def for_renamed_tables(corrections: Corrections, new_names: Mapping[str, str]) -> dict[str, str]:
    def renamed(name: str) -> str:
        for old, new in new_names.items():
            if name.startswith(prefix := qualified(old, "")):
                return qualified(new, name.removeprefix(prefix))
        return name

    return {renamed(name): renamed(same_as) for name, same_as in corrections.items()}


def _checked(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    corrections: dict[str, str] = {}
    for name, same_as in pairs:
        if not name:
            raise InputError(f"The match with “{same_as}” lacks its first name.")
        if corrections.setdefault(name, same_as) != same_as:
            raise InputError(f"“{name}” is given two different matches. Keep one.")
    return corrections
