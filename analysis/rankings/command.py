"""`cogsite analyse rankings`."""

from __future__ import annotations

from argparse import _SubParsersAction
from collections.abc import Mapping
from typing import Any

from analysis.inputs.command_line import answers_parser, read_input
from studies.tables.options import declared_for


def add_parsers(analyses: _SubParsersAction[Any]) -> None:
    about = "Rank ratios, tests against chance, pairwise shares, worths and position bias."
    parser = answers_parser(analyses, "rankings", about, columns="first, second, ..., or of ranks")
    parser.set_defaults(analyse=_rankings)
    parser.add_argument(
        "--rank-labels",
        nargs=2,
        metavar=("FIRST", "LAST"),
        help="words for the ends, such as: easiest hardest",
    )


def _rankings(options: Mapping[str, Any]) -> dict[str, bytes]:
    path, labels = options["file"], options["rank_labels"]
    data = read_input(path)

    from analysis.rankings.analyse import analyse_rankings

    return analyse_rankings(
        data,
        name=path.name,
        title=options["title"] or path.name,
        rank_labels=tuple(labels) if labels else None,
        block=options["block"],
        declared=declared_for(path, options),
    )
