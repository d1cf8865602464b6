"""The arguments that the analyses of one table of answers share."""

from __future__ import annotations

from argparse import ArgumentParser, _SubParsersAction
from collections.abc import Collection
from pathlib import Path
from typing import Any

from studies.tables.options import add_table_options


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
