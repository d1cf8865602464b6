"""`cogsite analyse reliability`."""

from __future__ import annotations

from argparse import _SubParsersAction
from collections.abc import Mapping
from typing import Any

from analysis.inputs.command_line import answers_parser, read_input
from studies.tables.options import declared_for

_RENAMEABLE = ("image", "rater", "rating")


def add_parsers(analyses: _SubParsersAction[Any]) -> None:
    about = "Image means, agreement between raters, and differences between conditions."
    parser = answers_parser(analyses, "reliability", about, columns="image, rater and rating")
    parser.set_defaults(analyse=_reliability)
    parser.add_argument("--target", type=float, metavar="R", help="the reliability to aim for (default: 0.8)")
    for role in _RENAMEABLE:
        parser.add_argument(f"--{role}-column", metavar="NAME", help=f"the column to read as {role}")


def _reliability(options: Mapping[str, Any]) -> dict[str, bytes]:
    path = options["file"]
    data = read_input(path)

    from analysis.ratings.analyse import DEFAULT_TARGET, analyse_ratings

    return analyse_ratings(
        data,
        name=path.name,
        title=options["title"] or path.name,
        target=DEFAULT_TARGET if options["target"] is None else options["target"],
        block=options["block"],
        declared=declared_for(path, options),
        columns={role: column for role in _RENAMEABLE if (column := options[f"{role}_column"])},
    )
