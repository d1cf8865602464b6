"""Scoring a collection as a job. Only the functions that need the numerical code import it."""

import json
from collections.abc import Callable, Mapping, Sequence

from analysis.analyses import AnalysisKind, Files
from analysis.models import Analysis
from analysis.prediction.jobs import predictors_of
from analysis.prediction.settings import PREDICTOR_FILE
from analysis.scoring.collections import file_names, set_images, set_members
from analysis.scoring.plugins import find_scorer
from analysis.scoring.sets import ordered_conditions
from analysis.sources import inherited
from cogsite.errors import InputError
from cogsite.jobs.queues import REVISION
from cogsite.wording import counted
from studies import files
from studies.models import Collection, Stimulus

_IMAGES, _TABLE = "images.json", "scores.table"


def start_scoring(
    *,
    collection: Collection,
    reference: str,
    scorers: Sequence[str],
    predictors: Sequence[Analysis],
    table: tuple[str, bytes] | None,
    thresholds: Mapping[str, float],
    decimal: str | None = None,
    with_dropped: bool = False,
) -> Analysis:
    """`table` is the name and content of a table of scores."""
    if not (scorers or predictors or table):
        raise InputError("Choose a scorer or a predictor, or add a table of scores.")
    if collection.is_filling:
        raise InputError(f"Images are still arriving in “{collection}”. Wait until they are all there.")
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
    if table:
        from analysis.scoring.imported_scores import imported_measures

        # A fault in the table is best shown on the form.
        imported_measures(table[1], set_images(stimuli, names), name=table[0], decimal=decimal)
        inputs[_TABLE] = table[1]
    for number, predictor in enumerate(predictors, start=1):
        inputs[_predictor_file(number)] = files.read(predictor.results[PREDICTOR_FILE])
    left_out = len(names) - len(stimuli)
    parameters = {
        "collection": collection.pk,
        "reference": reference,
        "scorers": list(scorers),
        "predictors": [predictor.title for predictor in predictors],
        "table": table[0] if table else None,
        "decimal": decimal,
        "thresholds": dict(thresholds),
        "notes": [f"Left out, as dropped or held back: {counted(left_out, 'image')}."] if left_out else [],
    }
    return SCORING.start_with(
        inputs,
        project=collection.project,
        title=f"Scores of {collection}",
        simulated=any(predictor.simulated for predictor in predictors),
        parameters=parameters,
        sources=inherited(*predictors),
    )


def _predictor_file(number: int) -> str:
    return f"{number}_{PREDICTOR_FILE}"


def _score(analysis: Analysis, inputs: Files, report: Callable[[float], None]) -> Files:
    from analysis.prediction.installation import installed_workspace
    from analysis.prediction.storage import load_predictor
    from analysis.reports.scoring.report import scoring_files
    from analysis.scoring.imported_scores import imported_measures
    from analysis.scoring.scoring import Models, score_sets

    parameters = analysis.parameters
    names = {int(pk): name for pk, name in json.loads(inputs[_IMAGES]).items()}
    stimuli = Stimulus.objects.select_related("set", "parent").in_bulk(names)
    if len(stimuli) < len(names):
        raise InputError("Some of this report’s images have been deleted, so it cannot be made again.")
    images, table = set_images((stimuli[pk] for pk in names), names), parameters["table"]
    models = Models(
        scorers=parameters["scorers"],
        predictors=[
            (title, load_predictor(inputs[_predictor_file(number)]))
            for number, title in enumerate(parameters["predictors"], start=1)
        ],
        imported=imported_measures(inputs[_TABLE], images, name=table, decimal=parameters["decimal"])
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
