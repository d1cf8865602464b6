"""`cogsite predictor`: train and apply predictors on plain files, with no server or database."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from analysis.prediction.settings import METHODS, NOT_FOR_FEATURES, PAPER_WEIGHTS
from cogsite.common.wording import naming_flags
from revision.installation import add_device_option
from studies.stimuli.names import add_matches_option
from studies.tables.options import add_table_options


class Command(BaseCommand):
    help = "Learn to predict ratings, and predict them for new images."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(title="actions", dest="action", metavar="ACTION", required=True)
        for name, about, add_arguments in (
            ("train", "Train a predictor on rated images, and report how well it does.", _train_arguments),
            ("apply", "Print a predictor's predictions for images, as CSV.", _apply_arguments),
            ("attributes", "Test how well other ratings predict one attribute.", _attribute_arguments),
        ):
            action = actions.add_parser(name, help=about, description=about)
            add_arguments(action)
            add_matches_option(action)
            add_table_options(action, without=NOT_FOR_FEATURES if name == "apply" else ())

    @naming_flags()
    def handle(self, *args: Any, **options: Any) -> None:
        from analysis.prediction.command import ACTIONS

        ACTIONS[options["action"]](self, options)


def _train_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("table", type=Path, metavar="TABLE", help="CSV, TSV or xlsx whose column file names the images")
    add(
        "--target", action="extend", nargs="+", required=True, metavar="COLUMN", help="one or more to predict"
    )
    _testing_arguments(parser)
    add("--images", type=Path, metavar="DIR", help="where the files are (default: beside the table)")
    add("--positive", metavar="WORD", help="of a target's two words, the class that counts as 1")
    add("--method", choices=list(METHODS), default="default", help="the method to train and save")
    add("--compare", action="append", default=[], metavar="A,B", help="methods to test beside it, or all")
    add("--ratings", type=Path, metavar="FILE", help="single ratings, for the noise ceiling")
    add(
        "--embedding",
        action="append",
        metavar="NAME",
        help="a DINOv2 or SigLIP model on the hub or in a folder; repeat for more",
    )
    add(
        "--paths",
        type=Path,
        metavar="FILE",
        help="a fitted model's parameters.csv, to weigh the paper's features",
    )
    add("--outcome", metavar="FACTOR", help="with --paths, the outcome, if the model has several")
    add(
        "--factor",
        action="append",
        default=[],
        metavar="GROUP=A,B",
        help=f"with --paths, the factors that a feature group stands for ({', '.join(PAPER_WEIGHTS)})",
    )
    _feature_arguments(parser)


def _apply_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "predictor", type=Path, metavar="DIR", help="the folder that train wrote, or the predictor's file"
    )
    parser.add_argument("images", nargs="+", metavar="IMAGE", help="image files, or folders of them")
    _feature_arguments(parser)


def _attribute_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("tables", type=Path, nargs="+", metavar="TABLE", help="the table to test on, then any to impute from")
    add("--target", required=True, metavar="COLUMN", help="the attribute to predict")
    _testing_arguments(parser)
    add("--map", type=Path, metavar="FILE", help="how attributes match, as for analyse fuse")


def _testing_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--out", type=Path, required=True, metavar="DIR", help="folder for the results")
    add("--title", help="the report's title (default: the table's name)")
    add("--group", metavar="COLUMN", help="images with the same value here stay in one fold")
    add("--classify", action="store_true", help="predict the chance of a rating above the threshold")
    add(
        "--threshold",
        action="append",
        default=[],
        metavar="[TARGET=]X",
        help="a rating above X is positive (default: the median)",
    )
    add("--folds", type=int, default=5, metavar="K", help="folds of the cross-validation (default: 5)")
    add("--seed", type=int, default=0, help="seed of the folds and the bootstrap (default: 0)")


def _feature_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--features", type=Path, metavar="TABLE", help="features computed elsewhere, by file")
    add("--weights", type=Path, metavar="DIR", help="a folder of embeddings, searched before the hub")
    add_device_option(parser)
