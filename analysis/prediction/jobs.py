"""Training and applying predictors as jobs. Only the functions that workers run import the numerical code."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING, Any

import msgspec
from django.db.models import QuerySet

from analysis.datasets import storage
from analysis.features.pictures import Picture
from analysis.inputs.readings import GivenTable, Reading, corrections_for
from analysis.models import Analysis, Dataset
from analysis.prediction.settings import PREDICTOR_FILE, Settings
from analysis.results.jobs import AnalysisKind, Files
from analysis.results.sources import Result, inherited
from cogsite.common.wording import counted, name_some
from cogsite.errors import InputError
from cogsite.jobs.queues import REVISION
from studies.models import Collection, Project, Stimulus
from studies.stimuli.names import Corrections, Matches, NameMatch, match_names
from studies.storage import files
from studies.tables import Declarations

if TYPE_CHECKING:
    from analysis.prediction.supplied import SuppliedFeatures

Report = Callable[[float], None]
_IMAGES, _RATINGS, _FEATURES = "images.json", "ratings.json", "features.table"
_MATCHES = "image_names.json"
_REFERENCED = ("name", "content_hash", "source")


def predictors_of(project: Project) -> QuerySet[Analysis]:
    """The finished trainings, each of which holds a predictor."""
    return project.analyses.filter(kind=TRAINING.name, results__has_key=PREDICTOR_FILE)


def picture_of(stimulus: Stimulus) -> Picture:
    return _picture(_reference(stimulus.name, stimulus.content_hash, str(stimulus.source.name)))


def start_training(
    *,
    dataset: Dataset,
    collection: Collection,
    targets: Sequence[str],
    settings: Settings,
    features: GivenTable | None = None,
    image_names: Corrections | None = None,
) -> Analysis:
    """`features` is a table of supplied features, to compare with."""
    from analysis.prediction.targets import choose_targets

    _check_usable(collection, dataset.project)
    ratings = storage.table_of(dataset).frame()[list(targets)].dropna(how="all")
    rows = collection.kept_stimuli.values_list("pk", "set_id", "parent_id", *_REFERENCED, named=True)
    stimuli = {stimulus.name: stimulus for stimulus in rows}
    corrections, tables = image_names or {}, [features.name] if features else []
    rated_names = ratings.index.tolist()
    matches = match_names(
        rated_names, stimuli, corrections_for(dataset.name, corrections, tables=tables, main=True)
    )
    found = {name: stimuli[image] for name, image in matches.found.items()}
    if not found:
        raise InputError(
            f"No image in “{collection}” is named like those in the data set, such as "
            f"{name_some(rated_names[:2])}. Choose the collection that was rated, or join the names "
            "under “Image names”."
        )
    notes = []
    if lost := [name for name in rated_names if name not in found]:
        notes.append(
            f"Left out: {counted(len(lost), 'rated image')} with no single match in “{collection}” "
            f"({name_some(lost, 3)})."
        )
    choose_targets(ratings.loc[list(found)], settings)
    images = [
        _reference(each.name, each.content_hash, each.source)
        | {"rated_as": name, "set": each.set_id or -each.pk, "photograph": each.parent_id or each.pk}
        for name, each in found.items()
    ]
    inputs = {_IMAGES: msgspec.json.encode(images), _RATINGS: files.read(dataset.file)}
    inputs[_MATCHES] = msgspec.json.encode(matches.rows)
    parameters: dict[str, Any] = {
        "targets": list(targets),
        "settings": asdict(settings),
        "notes": notes,
        "dataset": dataset.pk,
    }
    if features:
        own = corrections_for(features.name, corrections, tables=tables, main=False)
        parameters["features"] = {
            "name": features.name,
            "declared": features.declared.to_stored(),
            "image_names": own,
        }
        names = [each.name for each in found.values()]
        supplied = _supplied(features.data, names, parameters)
        features.when_read(supplied.account, supplied.reading.matches)
        supplied.check_has(names)
        inputs[_FEATURES] = features.data
    title = f"Predictor of {name_some(targets, 3)} from {dataset}"
    return _start(TRAINING, [dataset], title, parameters, inputs)


def start_prediction(*, predictor: Analysis, collection: Collection) -> Analysis:
    _check_usable(collection, predictor.project)
    if not predictors_of(predictor.project).filter(pk=predictor.pk).exists():
        raise InputError("This report holds no predictor.")
    return PREDICTION.start(
        project=predictor.project,
        title=f"Predicted {name_some(predictor.parameters['targets'], 3)} for {collection}"[:500],
        simulated=predictor.simulated,
        parameters={"collection": collection.pk, "predictor": predictor.pk},
        sources=inherited(predictor),
    )


def start_attribute_comparison(
    *,
    dataset: Dataset,
    others: Iterable[Dataset],
    target: str,
    leave_out: Sequence[str],
    settings: Settings,
    image_names: Corrections | None = None,
) -> Analysis:
    used = [dataset, *others]
    if any(each.project_id != dataset.project_id for each in used):
        raise InputError("All the data sets must be in the same project.")
    if target in leave_out:
        raise InputError("The target cannot also be left out.")
    inputs = {
        f"data_set_{number:03}.json": files.read(each.file) for number, each in enumerate(used, start=1)
    }
    groups = {}
    if dataset.study:
        shown = Stimulus.objects.filter(
            collection__in=dataset.study.blocks.values("collection"), set__isnull=False
        )
        groups = {name: str(pk) for name, pk in shown.values_list("name", "set")}
    parameters = {
        "target": target,
        "leave_out": list(leave_out),
        "groups": groups,
        "image_names": dict(image_names or {}),
        "settings": asdict(settings),
    }
    title = f"“{target}” from the other ratings in {dataset}"
    return _start(ATTRIBUTES, used, title, parameters, inputs)


def _start(
    kind: AnalysisKind, made_from: Sequence[Result], title: str, parameters: dict[str, Any], inputs: Files
) -> Analysis:
    return kind.start_with(
        inputs,
        project=made_from[0].project,
        title=title[:500],
        simulated=any(each.simulated for each in made_from),
        parameters=parameters,
        sources=inherited(*made_from),
    )


def _check_usable(collection: Collection, project: Project) -> None:
    if collection.project_id != project.pk:
        raise InputError("The collection must be in the same project.")
    collection.require_filled()
    if not collection.kept_stimuli.exists():
        raise InputError(f"“{collection}” has no images.")


def _reference(name: str, content_hash: str, source: str) -> dict[str, Any]:
    """An image never changes, so an analysis refers to its file instead of copying it."""
    return {"name": name, "digest": content_hash, "stored": source}


def _picture(reference: dict[str, Any]) -> Picture:
    return Picture(reference["name"], reference["digest"], partial(_read_image, reference["stored"]))


def _read_image(stored: str) -> bytes:
    try:
        return files.read(stored)
    except FileNotFoundError:
        raise InputError("This image has been deleted. Start a new analysis without it.") from None


def _supplied(data: bytes, images: Sequence[str], parameters: dict[str, Any]) -> SuppliedFeatures:
    from analysis.prediction.supplied import SuppliedFeatures

    # Trainings from release 0.2.0 kept only the table.
    about = parameters.get("features", {"name": "The table of features", "declared": {}, "image_names": {}})
    declared = Declarations.from_stored(about["declared"])
    return SuppliedFeatures(
        data, images, name=about["name"], declared=declared, corrections=about["image_names"]
    )


def _train(analysis: Analysis, inputs: Files, report: Report) -> Files:
    from analysis.datasets.attribute_table import AttributeTable
    from analysis.prediction.installation import installed_workspace
    from analysis.prediction.report.training_report import training_files
    from analysis.prediction.study_ceilings import study_ceilings
    from analysis.prediction.training import RatedImages, train_predictor

    parameters, references = analysis.parameters, json.loads(inputs[_IMAGES])
    data_set, names = AttributeTable.from_bytes(inputs[_RATINGS]), [each["name"] for each in references]
    matches = Matches(tuple(NameMatch(*row) for row in json.loads(inputs.get(_MATCHES, b"[]"))))
    ratings = data_set.frame().loc[[each["rated_as"] for each in references], parameters["targets"]]
    images = RatedImages(
        pictures=list(map(_picture, references)),
        ratings=ratings,
        labellings=[[each[label] for each in references] for label in ("set", "photograph")],
        supplied=_supplied(inputs[_FEATURES], names, parameters) if _FEATURES in inputs else None,
        simulated=analysis.simulated,
        notes=parameters["notes"],
        reading=Reading(None, matches),
    )
    training = train_predictor(images, Settings(**parameters["settings"]), installed_workspace(), report)
    ceilings = study_ceilings(analysis.project.datasets.filter(pk=parameters["dataset"]).first(), ratings)
    readings = [Reading(data_set.account), *images.readings]
    return training_files(
        training, images.pictures, title=analysis.title, ceilings=ceilings, readings=readings
    )


def _gather_for_prediction(analysis: Analysis) -> Files:
    """A predictor can hold 100 MB, which is too much to copy while the researcher waits."""
    predictor = predictors_of(analysis.project).filter(pk=analysis.parameters["predictor"]).first()
    collection = analysis.project.collections.filter(pk=analysis.parameters["collection"]).first()
    if predictor is None or collection is None:
        raise InputError("The predictor or the collection was deleted before this report could read it.")
    _check_usable(collection, analysis.project)
    images = [_reference(*row) for row in collection.kept_stimuli.values_list(*_REFERENCED)]
    return {
        _IMAGES: msgspec.json.encode(images),
        PREDICTOR_FILE: files.read(predictor.results[PREDICTOR_FILE]),
    }


def _predict(analysis: Analysis, inputs: Files, report: Report) -> Files:
    import pandas as pd

    from analysis.prediction.installation import installed_workspace
    from analysis.prediction.report.prediction_report import prediction_files
    from analysis.prediction.storage import load_predictor

    predictor, pictures = (
        load_predictor(inputs[PREDICTOR_FILE]),
        list(map(_picture, json.loads(inputs[_IMAGES]))),
    )
    tables = []
    for table in predictor.predict(pictures, installed_workspace()):
        tables.append(table)
        report(sum(map(len, tables)) / len(pictures))
    return prediction_files(predictor, pd.concat(tables, ignore_index=True), pictures, title=analysis.title)


def _compare(analysis: Analysis, inputs: Files, report: Report) -> Files:
    from analysis.datasets.attribute_table import AttributeTable
    from analysis.fusion.matching import Match
    from analysis.fusion.stats import results
    from analysis.fusion.stats.syntax.model_text import name_key
    from analysis.prediction.attributes import compare_attributes
    from analysis.prediction.report.attribute_report import attribute_files

    parameters, data_sets = (
        analysis.parameters,
        [AttributeTable.from_bytes(inputs[name]) for name in sorted(inputs)],
    )
    mapping = [
        Match(data_set.name, attribute.name, attribute.name, role="left_out")
        for data_set in data_sets
        for attribute in data_set.attributes
        if name_key(attribute.name) in map(name_key, parameters["leave_out"])
    ]
    comparison = compare_attributes(
        data_sets,
        parameters["target"],
        Settings(**parameters["settings"]),
        mapping=mapping,
        # A report from release 0.2.0 joined equal names only.
        stacking=results.Settings(
            image_names=parameters.get("image_names", {}), exact_names="image_names" not in parameters
        ),
        groups=parameters["groups"],
        report=report,
    )
    return attribute_files(comparison, title=analysis.title, accounts=[each.account for each in data_sets])


TRAINING = AnalysisKind("predictor", "Predictor", _train, queue=REVISION)
PREDICTION = AnalysisKind(
    "predictions",
    "Model predictions",
    _predict,
    gather=_gather_for_prediction,
    queue=REVISION,
    predicted=True,
)
ATTRIBUTES = AnalysisKind("from_attributes", "Prediction from ratings", _compare)
