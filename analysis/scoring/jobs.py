"""Scoring a collection as a job. Only the functions that need the numerical code import it."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from analysis.inputs.readings import GivenTable
from analysis.models import Analysis
from analysis.prediction.jobs import predictors_of
from analysis.prediction.settings import PREDICTOR_FILE
from analysis.results.jobs import AnalysisKind, Files
from analysis.results.sources import inherited
from analysis.scoring.collections import set_images, set_members
from analysis.scoring.plugins import RESMEM, RESMEM_MEASURE, find_scorer
from analysis.scoring.sets import SetImage, ordered_conditions
from analysis.scoring.thresholds import read_thresholds
from cogsite.common.wording import counted
from cogsite.errors import InputError
from cogsite.jobs.queues import REVISION
from studies.models import Collection, Stimulus
from studies.stimuli.collection_zip import file_names
from studies.stimuli.names import Corrections
from studies.storage import files
from studies.tables import Declarations

if TYPE_CHECKING:
    from analysis.scoring.imported_scores import ImportedScores

_IMAGES, _TABLE = "images.json", "scores.table"


def start_scoring(
    *,
    collection: Collection,
    reference: str,
    scorers: Sequence[str],
    predictors: Sequence[Analysis],
    table: GivenTable | None,
    thresholds: Sequence[str],
    image_names: Corrections,
    with_dropped: bool = False,
) -> Analysis:
    """A fault in the table or the thresholds is refused here, where the form can show it."""
    if not (scorers or predictors or table):
        raise InputError("Choose a scorer or a predictor, or add a table of scores.")
    collection.require_filled()
    if not set(predictors) <= set(predictors_of(collection.project)):
        raise InputError("A predictor must be finished, and in the same project.")
    for name in scorers:
        find_scorer(name)
    members, names = set_members(collection), file_names(collection)
    stimuli = list(members if with_dropped else members.filter(pk__in=collection.kept_stimuli))
    if names and not stimuli:
        raise InputError("Every set here is dropped or held back. Include those to score them.")
    ordered_conditions([stimulus.condition for stimulus in stimuli], reference)
    inputs = {_IMAGES: json.dumps({stimulus.pk: names[stimulus.pk] for stimulus in stimuli}).encode()}
    images, imported = set_images(stimuli, names) if table or thresholds else [], []
    if table:
        from analysis.scoring.imported_scores import read_scores

        scores = read_scores(
            table.data, images, name=table.name, declared=table.declared, corrections=image_names
        )
        table.when_read(scores.account, scores.matches)
        inputs[_TABLE], imported = table.data, [scores]
    if (limits := read_thresholds(thresholds)) or table:
        _check_thresholds(limits, images, reference, scorers, predictors, imported)
    for number, predictor in enumerate(predictors, start=1):
        inputs[_predictor_file(number)] = files.read(predictor.results[PREDICTOR_FILE])
    left_out = len(names) - len(stimuli)
    parameters = {
        "collection": collection.pk,
        "reference": reference,
        "scorers": list(scorers),
        "predictors": [predictor.title for predictor in predictors],
        "table": table and table.name,
        "declared": table.declared.to_stored() if table else {},
        "image_names": dict(image_names),
        "thresholds": limits,
        "notes": [f"Left out, as dropped or held back: {counted(left_out, 'image')}."] if left_out else [],
    }
    return SCORING.start_with(
        inputs,
        project=collection.project,
        title=f"Scores of {collection}",
        simulated=any(each.simulated for each in predictors) or any(each.simulated for each in imported),
        parameters=parameters,
        sources=inherited(*predictors),
    )


def _check_thresholds(
    thresholds: Mapping[str, float],
    images: Sequence[SetImage],
    reference: str,
    scorers: Sequence[str],
    predictors: Sequence[Analysis],
    imported: Sequence[ImportedScores],
) -> None:
    """Settle them as the job will. What a plug-in measures is not known until a worker loads it."""
    import numpy as np

    from analysis.scoring.measures import Measure, named_apart, with_thresholds

    unknown = np.zeros(len(images))
    measures = [
        *(
            Measure(RESMEM_MEASURE if each == RESMEM.name else each, "", unknown, scorer=each)
            for each in scorers
        ),
        *(Measure(target, "", unknown) for each in predictors for target in each.parameters["targets"]),
        *(measure for table in imported for measure in table.measures),
    ]
    is_reference = np.array([image.condition == reference for image in images])
    with_thresholds(named_apart(measures), thresholds, is_reference=is_reference, reference=reference)


def _predictor_file(number: int) -> str:
    return f"{number}_{PREDICTOR_FILE}"


def _score(analysis: Analysis, inputs: Files, report: Callable[[float], None]) -> Files:
    from analysis.prediction.installation import installed_workspace
    from analysis.prediction.storage import load_predictor
    from analysis.scoring.imported_scores import read_scores
    from analysis.scoring.report import scoring_files
    from analysis.scoring.scoring import Models, score_sets

    parameters = analysis.parameters
    names = {int(pk): name for pk, name in json.loads(inputs[_IMAGES]).items()}
    stimuli = Stimulus.objects.select_related("set", "parent").in_bulk(names)
    if len(stimuli) < len(names):
        raise InputError("Some of this report’s images have been deleted, so it cannot be made again.")
    images, table = set_images((stimuli[pk] for pk in names), names), parameters["table"]
    # Reports from release 0.2.0 kept only the decimal mark.
    declared = Declarations.from_stored(parameters.get("declared", {"decimal": parameters.get("decimal")}))
    corrections = parameters.get("image_names")
    models = Models(
        scorers=parameters["scorers"],
        predictors=[
            (title, load_predictor(inputs[_predictor_file(number)]))
            for number, title in enumerate(parameters["predictors"], start=1)
        ],
        imported=[read_scores(inputs[_TABLE], images, name=table, declared=declared, corrections=corrections)]
        if table
        else [],
        thresholds=parameters["thresholds"],
    )
    scoring = score_sets(
        images,
        models,
        installed_workspace(),
        reference=parameters["reference"],
        notes=parameters["notes"],
        report=report,
    )
    return scoring_files(scoring, title=analysis.title)


SCORING = AnalysisKind("scoring", "Model scores of sets", _score, queue=REVISION, predicted=True)
