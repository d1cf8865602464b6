"""What the actions of `cogsite predictor` do with their options."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand
from tqdm import tqdm

from analysis.datasets.reading import read_data_set
from analysis.features.pictures import Picture
from analysis.fusion.stats import results
from analysis.inputs.command_line import how_to_read, map_from, read_input, write_results
from analysis.inputs.readings import Reading
from analysis.prediction.attributes import compare_attributes
from analysis.prediction.ceilings import noise_ceilings
from analysis.prediction.installation import installed_workspace
from analysis.prediction.path_weights import path_weights
from analysis.prediction.rating_table import images_in, read_grouped_data_set, read_rated_images
from analysis.prediction.report.attribute_report import attribute_files
from analysis.prediction.report.training_report import training_files
from analysis.prediction.settings import PIXEL_METHODS, PREDICTOR_FILE, Settings, comma_list
from analysis.prediction.storage import load_predictor
from analysis.prediction.supplied import SuppliedFeatures
from analysis.prediction.training import train_predictor
from analysis.prediction.workspace import Workspace
from analysis.scoring.thresholds import read_thresholds
from cogsite.common.formula_escaping import guard_cell
from cogsite.common.wording import counted
from cogsite.errors import InputError
from studies.stimuli.names import corrections_from
from studies.tables.options import declared_for

Options = Mapping[str, Any]


def _train(command: BaseCommand, options: Options) -> None:
    table, targets = options["table"], comma_list(options["target"])
    if not targets:
        raise InputError("Name a column to predict with --target.")
    images = read_rated_images(
        read_input(table),
        targets=targets,
        folder=options["images"] or table.parent,
        group=options["group"],
        positive=options["positive"],
        **how_to_read(table, options),
    )
    names = [picture.name for picture in images.pictures]
    images = replace(images, supplied=_supplied(options, names, main=False))
    settings, readings = _training_settings(options, targets)
    ceilings = None
    if single := options["ratings"]:
        ceilings, reading = noise_ceilings(
            read_input(single), targets=targets, images=names, **how_to_read(single, options, main=False)
        )
        readings.append(reading)
    with _progress("Training") as report:
        training = train_predictor(images, settings, _workspace(options), report)
    files = training_files(
        training,
        images.pictures,
        title=options["title"] or table.name,
        ceilings=ceilings,
        readings=[*images.readings, *readings],
    )
    _write(
        command, files, options["out"], [options[name] for name in ("table", "ratings", "features", "paths")]
    )


def _apply(command: BaseCommand, options: Options) -> None:
    path = options["predictor"] / PREDICTOR_FILE if options["predictor"].is_dir() else options["predictor"]
    if not path.is_file():
        raise InputError(f"There is no predictor at {path}. Make one with cogsite predictor train.")
    predictor, failures = load_predictor(path.read_bytes(), name=str(path)), 0
    names = _image_files(options["images"])
    if supplied := _supplied(options, names, main=True):
        # Standard output is the table of predictions, and there is no report to keep the account.
        for part in supplied.account.kept()["in_words"]:
            command.stderr.write(
                f"{supplied.name}, {part['label'].lower()}: {'; '.join(part['lines'])}", style_func=str
            )

    def skip(error: InputError) -> None:
        nonlocal failures
        failures += 1
        with tqdm.external_write_mode():
            command.stderr.write(str(error))

    def pictures() -> Iterator[Picture]:
        for name in tqdm(names, "Predicting", unit="image", leave=False, disable=None):
            try:
                yield Picture.from_path(Path(name), name)
            except InputError as error:
                skip(error)

    tables = predictor.predict(pictures(), _workspace(options), supplied=supplied, skip=skip)
    for number, table in enumerate(tables):
        table = table.assign(file=table["file"].map(guard_cell), simulated=predictor.simulated)
        marks = {name: table[name].map(str).str.lower() for name in table.select_dtypes(bool).columns}
        text = table.assign(**marks).to_csv(
            index=False, header=not number, float_format="%.6g", lineterminator="\n"
        )
        with tqdm.external_write_mode():
            command.stdout.write(text)
    if failures:
        raise InputError(f"{counted(failures, 'file')} could not be read, and got no prediction.")


def _attributes(command: BaseCommand, options: Options) -> None:
    tables, target = options["tables"], options["target"]
    first, *others = tables
    tested, groups = read_grouped_data_set(
        read_input(first), name=first.name, group=options["group"], declared=declared_for(first, options)
    )
    data_sets = [
        tested,
        *(
            read_data_set(read_input(path), name=path.name, declared=declared_for(path, options))
            for path in others
        ),
    ]
    mapping, map_account = map_from(options)
    with _progress("Comparing") as report:
        comparison = compare_attributes(
            data_sets,
            target,
            _testing_settings(options, [target]),
            mapping=mapping,
            stacking=results.Settings(image_names=corrections_from(options["image_matches"])),
            groups=groups,
            report=report,
        )
    files = attribute_files(
        comparison,
        title=options["title"] or first.name,
        accounts=[*(each.account for each in data_sets), map_account],
    )
    _write(command, files, options["out"], [*tables, options["map"]])


ACTIONS = {"train": _train, "apply": _apply, "attributes": _attributes}


def _testing_settings(options: Options, targets: Sequence[str]) -> Settings:
    named = read_thresholds(options["threshold"])
    thresholds = dict.fromkeys(targets, named.pop("")) | named if "" in named else named
    return Settings(
        classify=options["classify"], thresholds=thresholds, folds=options["folds"], seed=options["seed"]
    )


def _training_settings(options: Options, targets: Sequence[str]) -> tuple[Settings, list[Reading]]:
    compare = [
        each
        for name in comma_list(options["compare"])
        for each in (PIXEL_METHODS if name == "all" else [name])
    ]
    if options["features"]:
        compare.append("supplied")
    settings = replace(_testing_settings(options, targets), method=options["method"], compare=compare)
    if options["embedding"]:
        settings = replace(settings, embeddings=options["embedding"])
    if paths := options["paths"]:
        factors = {
            group: comma_list([names])
            for group, _, names in (text.partition("=") for text in options["factor"])
        }
        weights, reading = path_weights(
            read_input(paths),
            name=paths.name,
            factors=factors,
            outcome=options["outcome"],
            declared=declared_for(paths, options, main=False),
        )
        return replace(settings, weights=weights), [reading]
    if options["factor"] or options["outcome"]:
        raise InputError(
            "--factor and --outcome refer to a fitted model. Give its parameters.csv with --paths."
        )
    return settings, []


def _supplied(options: Options, images: Sequence[str], *, main: bool) -> SuppliedFeatures | None:
    path = options["features"]
    return path and SuppliedFeatures(read_input(path), images, **how_to_read(path, options, main=main))


def _workspace(options: Options) -> Workspace:
    return installed_workspace(device=options["device"], weights_dir=options["weights"])


def _image_files(given: Sequence[str]) -> list[str]:
    names = []
    for name in given:
        found = [name]
        if Path(name).is_dir() and not (found := sorted(map(str, images_in(Path(name))))):
            raise InputError(f"The folder {name} holds no images.")
        names += found
    return names


@contextmanager
def _progress(label: str) -> Iterator[Callable[[float], None]]:
    with tqdm(
        desc=label, total=100, bar_format="{l_bar}{bar:30}| {elapsed}", leave=False, disable=None
    ) as bar:
        yield lambda share: bar.update(int(100 * share) - bar.n)


def _write(
    command: BaseCommand, files: Mapping[str, bytes], out: Path, sources: Sequence[Path | None]
) -> None:
    write_results(files, out, sources=filter(None, sources))
    summary = json.loads(files["summary.json"])
    for warning in summary["warnings"]:
        command.stderr.write(f"Note: {warning}", style_func=command.style.WARNING)
    for target in summary["targets"]:
        if target["spearman"] is not None:
            command.stdout.write(f"{target['name']}: Spearman {target['spearman']:.2f} on held-out images")
    command.stdout.write(f"Wrote {len(files)} files. The report is {out / 'report.html'}")
