"""The command-line options that declare how a table is read."""

from argparse import ArgumentParser
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from studies.tables.declarations import OPTIONS, Declarations, flag_of


def add_table_options(parser: ArgumentParser, *, without: Collection[str] = ()) -> None:
    """`without` names those of OPTIONS that mean nothing to this command."""
    group = parser.add_argument_group(
        "how a table is read",
        "Each can be given many times. With several tables, FILE: before a value ties it to one of them.",
    )
    for option, (_, form, about) in OPTIONS.items():
        if option not in without:
            group.add_argument(
                flag_of(option), action="append", dest=f"table_{option}", metavar=form, help=about
            )


def declared_for(path: Path, options: Mapping[str, Any], *, main: bool = True) -> Declarations:
    """A table that is not `main`, such as a map, takes only the values that begin with its name."""
    prefixes = [prefix for each in paths_in(options) for prefix in _prefixes(each)]

    def entries(option: str) -> list[str]:
        given = options.get(f"table_{option}") or []
        shared = [text for text in given if main and not text.startswith(tuple(prefixes))]
        own = [text.removeprefix(own) for text in given for own in _prefixes(path) if text.startswith(own)]
        return shared + own

    return Declarations.parse({option: entries(option) for option in OPTIONS})


def paths_in(options: Mapping[str, Any]) -> list[Path]:
    values = [each for value in options.values() for each in (value if isinstance(value, list) else [value])]
    return [value for value in values if isinstance(value, Path)]


def _prefixes(path: Path) -> set[str]:
    return {f"{path.name}:", f"{path}:"}
