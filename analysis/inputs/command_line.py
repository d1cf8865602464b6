"""What the commands share: their arguments, the files that they read, and their folder of results."""

from __future__ import annotations

import json
from argparse import ArgumentParser, _SubParsersAction
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from analysis.inputs.readings import corrections_for
from cogsite.errors import InputError
from studies.stimuli.names import corrections_from
from studies.tables import check_table_size
from studies.tables.options import add_table_options, declared_for, paths_in

if TYPE_CHECKING:
    from analysis.fusion.matching import Match


def answers_parser(
    analyses: _SubParsersAction[Any], name: str, about: str, *, columns: str, without: Collection[str] = ()
) -> ArgumentParser:
    parser = analyses.add_parser(name, help=about, description=about)
    parser.add_argument("file", type=Path, metavar="FILE", help=f"CSV, TSV or xlsx with columns {columns}")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="folder for the results")
    parser.add_argument("--title", help="the report's title (default: the file's name)")
    parser.add_argument("--block", type=int, metavar="N", help="use only the rows whose block is N")
    add_table_options(parser, without=without)
    return parser


def read_input(path: Path) -> bytes:
    try:
        check_table_size(path.stat().st_size, path.name)
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def how_to_read(path: Path, options: Mapping[str, Any], *, main: bool = True) -> dict[str, Any]:
    """The `name`, `declared` and `corrections` of a table that names images, for its reader."""
    declared, shared = declared_for(path, options, main=main), declared_for(path, options)
    names = [each.name for each in paths_in(options)]
    corrections = corrections_from(options["image_matches"])
    return {
        "name": path.name,
        "declared": replace(declared, decimal=shared.decimal),
        "corrections": corrections_for(path.name, corrections, tables=names, main=main),
    }


def map_from(options: Mapping[str, Any]) -> tuple[list[Match], dict[str, Any] | None]:
    """The value of --map, and the account of its table."""
    from analysis.fusion.matching import read_mapping

    if not (path := options["map"]):
        return [], None
    return read_mapping(read_input(path), name=path.name, declared=declared_for(path, options, main=False))


def _earlier_results(folder: Path) -> list[Path]:
    try:
        summary = json.loads((folder / "summary.json").read_bytes())
        written = summary["files"] if "cogsite" in summary["versions"] else []
        return [path for path in folder.iterdir() if path.name in written]
    except (OSError, ValueError, LookupError, TypeError):
        return []


def write_results(files: Mapping[str, bytes], folder: Path, *, sources: Iterable[Path]) -> None:
    stale = [path for path in _earlier_results(folder) if path.name not in files]
    replaced = {path.resolve() for path in (*stale, *(folder / name for name in files))}
    for source in sources:
        if source.resolve() in replaced:
            raise InputError(f"A result would overwrite {source}. Choose another folder for --out.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        # A figure left from another table would pass for part of this analysis.
        for path in stale:
            path.unlink()
        for name, content in files.items():
            (folder / name).write_bytes(content)
    except OSError as error:
        raise InputError(f"Cannot write to {error.filename or folder}: {error.strerror}.") from None
