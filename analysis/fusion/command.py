"""`cogsite analyse efa`, `sem` and `fuse`. NumPy and the rest are imported only when one of them runs."""

from __future__ import annotations

from argparse import ArgumentParser, ArgumentTypeError, _SubParsersAction
from collections.abc import Callable, Mapping
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from analysis.inputs.command_line import map_from, read_input
from cogsite.errors import InputError
from studies.stimuli.names import add_matches_option, corrections_from
from studies.tables.options import add_table_options, declared_for

if TYPE_CHECKING:
    from analysis.datasets.attribute_table import AttributeTable

Options = Mapping[str, Any]
_TABLE = "CSV, TSV or xlsx with a row per image or a row per rating"


def add_parsers(analyses: _SubParsersAction[Any]) -> None:
    efa = _parser(analyses, "efa", _efa, "Exploratory factor analysis of one table.", tables=1)
    sem = _parser(analyses, "sem", _sem, "Fit a factor or path model to one table, gaps included.", tables=1)
    fuse = _parser(analyses, "fuse", _fuse, "Fuse tables with shared attributes into one model.", tables="+")
    sem.add_argument(
        "--model", type=Path, required=True, metavar="FILE", help="the model, in lavaan's syntax"
    )
    fuse.add_argument("--model", type=Path, metavar="FILE", help="in lavaan's syntax (default: propose one)")
    for parser in (efa, fuse):
        parser.add_argument("--factors", type=int, metavar="K", help="default: by parallel analysis")
        parser.add_argument(
            "--rotation", choices=["oblimin", "oblimin_kaiser", "promax", "none"], help="default: oblimin"
        )
        parser.add_argument("--seed", type=_seed, default=0, help="default: 0")
    for parser in (sem, fuse):
        parser.add_argument(
            "--fix-negative-variances",
            action="store_true",
            help="refit with negative variances fixed at zero",
        )
    fuse.add_argument(
        "--outcome", metavar="ATTRIBUTE", help="a proposed model predicts this attribute's factor"
    )
    fuse.add_argument("--imputations", type=int, metavar="M", help="default: 20")
    fuse.add_argument(
        "--prior",
        choices=["ridge", "noninformative"],
        help="default: ridge; noninformative is the paper's, and can collapse",
    )
    fuse.add_argument("--standardise", action="store_true", help="standardise each table on its own")
    fuse.add_argument(
        "--separate-images", action="store_true", help="images with one name in two tables are different"
    )
    add_matches_option(fuse)


def _parser(
    analyses: _SubParsersAction[Any],
    name: str,
    analyse: Callable[[Options], dict[str, bytes]],
    about: str,
    *,
    tables: int | str,
) -> ArgumentParser:
    parser = analyses.add_parser(name, help=about, description=about)
    parser.set_defaults(analyse=analyse)
    parser.add_argument("tables", type=Path, nargs=tables, metavar="TABLE", help=_TABLE)
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="folder for the results")
    parser.add_argument("--title", help="the report's title (default: the tables' names)")
    parser.add_argument(
        "--map",
        type=Path,
        metavar="FILE",
        help="table with columns data_set, column, attribute, low, high, reversed, role",
    )
    add_table_options(parser)
    parser.add_argument("--simulated", action="store_true", help="mark the results as simulated")
    return parser


def _seed(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError("give a whole number, 0 or more")
    return int(text)


def _efa(options: Options) -> dict[str, bytes]:
    from analysis.fusion.analyse import analyse_efa

    return analyse_efa(_data_sets(options)[0], seed=options["seed"], **_shared_arguments(options))


def _sem(options: Options) -> dict[str, bytes]:
    from analysis.fusion.analyse import analyse_sem

    return analyse_sem(_data_sets(options)[0], model=_text(options["model"]), **_shared_arguments(options))


def _fuse(options: Options) -> dict[str, bytes]:
    from tqdm import tqdm

    from analysis.fusion.analyse import fuse

    data_sets, model = _data_sets(options), _text(options["model"]) if options["model"] else None
    with tqdm(total=1, bar_format="{desc:26}{bar:30} {percentage:3.0f}%", leave=False, disable=None) as bar:

        def progress(done: float, step: str) -> None:
            bar.n = done
            bar.set_description_str(step)

        return fuse(
            data_sets, model=model, seed=options["seed"], progress=progress, **_shared_arguments(options)
        )


def _data_sets(options: Options) -> list[AttributeTable]:
    from analysis.datasets.reading import read_data_set

    paths = options["tables"]
    names = [path.name for path in paths]
    if len(set(names)) < len(names):
        names = [path.as_posix() for path in paths]
    return [
        read_data_set(
            read_input(path),
            name=name,
            declared=declared_for(path, options),
            simulated=options["simulated"],
            joined=len(paths) > 1 and not options["separate_images"],
        )
        for path, name in zip(paths, names, strict=True)
    ]


def _shared_arguments(options: Options) -> dict[str, Any]:
    from analysis.fusion.stats.results import Settings

    given = {
        field.name: options[field.name] for field in fields(Settings) if options.get(field.name) is not None
    }
    mapping, map_account = map_from(options)
    return {
        "title": options["title"] or " + ".join(path.name for path in options["tables"]),
        "mapping": mapping,
        "map_account": map_account,
        "settings": Settings(**given, image_names=corrections_from(options.get("image_matches"))),
    }


def _text(path: Path) -> str:
    try:
        return read_input(path).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path.name} is not UTF-8 text. Save it as UTF-8 and try again.") from None
