"""`cogsite analyse revisions`."""

from __future__ import annotations

from argparse import _SubParsersAction
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tqdm import tqdm

from analysis.inputs.command_line import how_to_read, read_input
from analysis.scoring.plugins import RESMEM_LICENCE
from analysis.scoring.thresholds import read_thresholds
from cogsite.errors import InputError
from revision.engine.conditions import ORIGINAL
from revision.installation import add_device_option
from studies.stimuli.names import add_matches_option
from studies.tables.options import add_table_options


def add_parsers(analyses: _SubParsersAction[Any]) -> None:
    about = "Score revised photographs with models, and compare the conditions."
    parser = analyses.add_parser("revisions", help=about, description=about)
    parser.set_defaults(analyse=_revisions)
    parser.add_argument("folder", type=Path, metavar="DIR", help="the folder that cogsite revise wrote")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="folder for the results")
    models = parser.add_argument_group("models", "Give one or more. Each option can be repeated.")
    for option, kind, metavar, meaning in (
        ("--scorer", str, "NAME", f"an installed scorer, such as resmem. {RESMEM_LICENCE}"),
        ("--predictor", Path, "DIR", "a predictor from cogsite predictor train"),
        ("--scores", Path, "TABLE", "CSV, TSV or xlsx with a column file and a column for each score"),
        ("--threshold", str, "[SCORE=]N", "a score above N is classed positive"),
    ):
        models.add_argument(option, type=kind, action="append", default=[], metavar=metavar, help=meaning)
    parser.add_argument(
        "--reference", default=ORIGINAL, metavar="CONDITION", help="to compare with (default: %(default)s)"
    )
    parser.add_argument("--features", type=Path, metavar="TABLE", help="for a predictor of supplied features")
    add_matches_option(parser)
    add_table_options(parser, without=["layout"])
    parser.add_argument("--title", help="the report's title")
    add_device_option(parser)


def _revisions(options: Mapping[str, Any]) -> dict[str, bytes]:
    if not (options["scorer"] or options["predictor"] or options["scores"]):
        raise InputError("Say what to score with: --scorer, --predictor or --scores.")
    thresholds = read_thresholds(options["threshold"])

    from analysis.prediction.installation import installed_workspace
    from analysis.prediction.settings import PREDICTOR_FILE
    from analysis.prediction.storage import load_predictor
    from analysis.prediction.supplied import SuppliedFeatures
    from analysis.scoring.imported_scores import read_scores
    from analysis.scoring.report import scoring_files
    from analysis.scoring.scoring import Models, score_sets
    from analysis.scoring.sets import read_sets

    images, scores, features = read_sets(options["folder"]), options["scores"], options["features"]
    names = [image.picture.name for image in images]
    predictors = []
    for path in options["predictor"]:
        file = path / PREDICTOR_FILE if path.is_dir() else path
        if not file.is_file():
            raise InputError(f"There is no predictor at {file}. Make one with cogsite predictor train.")
        predictors.append((path.resolve().name, load_predictor(file.read_bytes(), name=str(file))))
    models = Models(
        scorers=options["scorer"],
        predictors=predictors,
        imported=[read_scores(read_input(path), images, **how_to_read(path, options)) for path in scores],
        supplied=features
        and SuppliedFeatures(read_input(features), names, **how_to_read(features, options, main=not scores)),
        thresholds=thresholds,
    )
    with tqdm(total=len(images), desc="Scoring", unit="image", leave=False, disable=None) as bar:
        scoring = score_sets(
            images,
            models,
            installed_workspace(device=options["device"]),
            reference=options["reference"],
            report=lambda share: bar.update(round(share * len(images)) - bar.n),
        )
    return scoring_files(scoring, title=options["title"] or f"Scores of {options['folder'].resolve().name}")
