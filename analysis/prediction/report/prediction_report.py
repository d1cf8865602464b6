"""The result files of applying a predictor to a collection."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from analysis.features.pictures import Picture
from analysis.prediction.novelty import many_are_unlike
from analysis.prediction.predictor import Predictor
from analysis.prediction.report.charts import histogram_chart
from analysis.prediction.report.gallery import GALLERY_SIZE, card
from analysis.prediction.report.performance import MAX_TARGETS_SHOWN
from analysis.prediction.targets import Target
from analysis.reports.pages import embedded, render_page, software_in_words
from analysis.reports.result_files import result_files
from cogsite.common.wording import counted


def prediction_files(
    predictor: Predictor, predictions: pd.DataFrame, pictures: Sequence[Picture], *, title: str
) -> dict[str, bytes]:
    """`predictions` has a row for each picture, indexed by its place."""
    unlike, seen = int(predictions["unlike_training"].sum()), int(predictions["in_training"].sum())
    warnings = []
    if many_are_unlike(unlike, of=len(predictions)):
        warnings.append(
            "Many of these images are unlike the training images. The predictor's tested accuracy and its "
            "intervals may not hold for this collection: have people rate a sample of it."
        )
    if seen:
        warnings.append(
            f"This collection holds {counted(seen, 'training image')}. A predictor follows their ratings "
            "more closely than it can a new image's. The column in_training marks them."
        )
    shown = predictor.targets[:MAX_TARGETS_SHOWN]
    charts = {
        f"predictions_{number}": histogram_chart(
            predictions, target=target.name, simulated=predictor.simulated
        )
        for number, target in enumerate(shown, start=1)
    }
    context = {
        "title": title,
        "simulated": predictor.simulated,
        "warnings": warnings,
        "images": f"{len(predictions):,}",
        "unlike": f"{unlike:,}",
        "targets": [
            _extremes(target, predictions, pictures) | {"chart": embedded(chart)}
            for target, chart in zip(shown, charts.values(), strict=True)
        ],
        "software": software_in_words(),
    }
    page = render_page("reports/prediction/predictions.html", context)
    summary = {"images": len(predictions), "unlike_training": unlike, "warnings": warnings}
    return result_files(page, {"predictions": predictions}, charts, summary, simulated=predictor.simulated)


def _extremes(target: Target, predictions: pd.DataFrame, pictures: Sequence[Picture]) -> dict[str, Any]:
    name = target.name
    highest = predictions.nlargest(min(GALLERY_SIZE, (len(predictions) + 1) // 2), name)
    lowest = predictions.drop(highest.index).nsmallest(GALLERY_SIZE, name)
    galleries = {"Predicted highest": highest, "Predicted lowest": lowest}

    def cards(rows: pd.DataFrame) -> list[dict[str, Any]]:
        return [
            card(
                pictures[place],
                {"Model": row[name], "Low": row[f"{name}_low"], "High": row[f"{name}_high"]},
                "Unlike training" if row["unlike_training"] else "",
            )
            for place, row in zip(rows.index, rows.to_dict("records"), strict=True)
        ]

    return {
        "name": name,
        "meaning": f"chance of a rating above {target.threshold:.4g}" if target.classify else "",
        "galleries": {heading: cards(rows) for heading, rows in galleries.items() if len(rows)},
    }
