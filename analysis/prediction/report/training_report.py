"""The result files of training a predictor, the predictor among them."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from analysis.features.pictures import Picture
from analysis.inputs.readings import Reading, Readings
from analysis.prediction.calibration import Calibration, RatingMargin
from analysis.prediction.novelty import NEIGHBOURS, USUAL_SHARE
from analysis.prediction.report.gallery import GALLERY_SIZE, card, three_digits
from analysis.prediction.report.performance import Performance
from analysis.prediction.settings import METHODS, PREDICTOR_FILE
from analysis.prediction.storage import save_predictor
from analysis.prediction.targets import Target
from analysis.prediction.training import Training
from analysis.reports.pages import percent, render_page
from analysis.reports.result_files import result_files
from cogsite.common.wording import listed, name_some


def training_files(
    training: Training,
    pictures: Sequence[Picture],
    *,
    title: str,
    ceilings: pd.DataFrame | None = None,
    readings: Sequence[Reading] = (),
) -> dict[str, bytes]:
    predictor, settings = training.predictor, training.settings
    labels = {method: METHODS[method] for method in settings.methods}
    performance = Performance(training.evaluation, labels, settings.method, predictor.simulated)
    read = Readings(readings)
    charts, warnings = performance.charts(), training.warnings + read.warnings + performance.warnings()
    if unused := [group for group, weight in settings.weights.items() if not weight]:
        warnings.append(
            f"No factor of the model was matched to {name_some(unused)}, so those features were left out."
        )
    context = performance.context(charts, ceilings)
    for shown, target, calibration in zip(
        context["targets"], predictor.targets, predictor.calibrations, strict=False
    ):
        shown["galleries"] = _galleries(training, pictures, target, calibration)
        if isinstance(calibration, RatingMargin):
            shown["margin"] = three_digits(calibration.margin)
        else:
            shown["threshold"] = f"{target.threshold:.4g}"
    context |= {
        **read.context,
        "title": title,
        "warnings": warnings,
        "method": settings.method,
        "compared": len(labels) > 1,
        "embeddings": listed([each.name for each in predictor.embeddings] or [""]),
        "weights": listed([f"{group} {weight:.2f}" for group, weight in settings.weights.items()]),
        "neighbours": str(NEIGHBOURS),
        "usual_share": percent(USUAL_SHARE, 0),
    }
    tables = performance.tables() | {"choices": _choices(training)} | read.tables
    if ceilings is not None:
        tables["noise_ceiling"] = ceilings.reset_index(names="target")
    summary = performance.summary() | {
        **read.summary,
        "warnings": warnings,
        "settings": asdict(settings),
        "embeddings": list(map(asdict, predictor.embeddings)),
    }
    page = render_page("reports/prediction/training.html", context)
    files = result_files(page, tables, charts, summary, simulated=predictor.simulated)
    return files | {PREDICTOR_FILE: save_predictor(predictor)}


def _galleries(
    training: Training, pictures: Sequence[Picture], target: Target, calibration: Calibration
) -> dict[str, list[dict[str, Any]]]:
    held_out = training.evaluation.held_out(target, training.settings.method)
    ratings = held_out["rating"].to_numpy()
    predictions = calibration.estimates(held_out["model_prediction"].to_numpy())[0]
    errors = np.abs(predictions - (ratings > target.threshold if target.classify else ratings))
    rated_by = "Simulated" if training.predictor.simulated else "Human"
    cards = [
        card(pictures[held_out.index[row]], {rated_by: ratings[row], "Model": predictions[row]})
        for ranked in (np.argsort(errors), np.argsort(-errors))
        for row in ranked[: min(GALLERY_SIZE, len(errors) // 2)]
    ]
    return {"Best predicted": cards[: len(cards) // 2], "Worst predicted": cards[len(cards) // 2 :]}


def _choices(training: Training) -> pd.DataFrame:
    pairs = zip(training.predictor.targets, training.predictor.learner.expansions, strict=True)
    rows = [(target.name, *choice) for target, expansion in pairs for choice in expansion.choices.items()]
    return pd.DataFrame(rows, columns=["target", "choice", "value"])
