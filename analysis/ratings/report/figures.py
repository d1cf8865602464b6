"""Which charts a rating report gets."""

import numpy as np
import pandas as pd

from analysis.rankings.report.figures import pairs_to_show
from analysis.ratings.stats.designs import Ratings
from analysis.ratings.stats.estimates import RatingResults, needed_for
from analysis.ratings.stats.icc import spearman_brown
from analysis.ratings.tables.reading import UNNAMED_ATTRIBUTE
from analysis.reports.figures import (
    LINE_COLOURS,
    Chart,
    interval_chart,
    reliability_chart,
    sorted_means_chart,
)
from analysis.reports.lettering import shorten

MAX_ATTRIBUTES_SHOWN = 24
_MAX_RATERS_DRAWN = 100


def rating_charts(ratings: Ratings, results: RatingResults, *, target: float) -> dict[str, Chart]:
    """Scales differ, so means and differences get a chart for each attribute, numbered from 1."""
    charts = _reliability_chart(ratings, results, target)
    for number, attribute in enumerate(ratings.attributes[:MAX_ATTRIBUTES_SHOWN], start=1):
        name = attribute.name
        charts[f"image_means_{number}"] = sorted_means_chart(
            results.means[results.means["attribute"] == name],
            scale=attribute.scale,
            axis_label="Mean rating" if name == UNNAMED_ATTRIBUTE else f"Mean rating: {name}",
            caption="The mean rating of every image, with its 95% interval.",
            simulated=ratings.simulated,
        )
        rows, note = differences_to_show(results, name)
        if len(rows):
            pairs = zip(rows["condition"], rows["other"], strict=True)
            labels = [f"{shorten(a, 14)} \N{MINUS SIGN} {shorten(b, 14)}" for a, b in pairs]
            charts[f"conditions_{number}"] = interval_chart(
                rows.assign(label=labels, value=rows["difference"], reference=0.0),
                axis_label=f"Difference in {name}",
                reference_label="No difference",
                percent=False,
                caption=f"Differences between conditions, in scale points. {note}",
                simulated=ratings.simulated,
            )
    return charts


def differences_to_show(results: RatingResults, attribute: str) -> tuple[pd.DataFrame, str]:
    return pairs_to_show(results.differences[results.differences["attribute"] == attribute])


def _reliability_chart(ratings: Ratings, results: RatingResults, target: float) -> dict[str, Chart]:
    statistics = {attribute.name: results.statistics(attribute.name) for attribute in ratings.attributes}
    positive = [name for name, values in statistics.items() if values[needed_for(target)] >= 1]
    if not positive:
        return {}
    weakest = sorted(positive, key=lambda name: statistics[name]["icc_single"])[: len(LINE_COLOURS)]
    shown = {name: statistics[name] for name in positive if name in weakest}
    furthest = max(
        max(values["raters_per_image"], min(values[needed_for(target)], _MAX_RATERS_DRAWN))
        for values in shown.values()
    )
    raters = np.geomspace(1, 1.15 * furthest, 120)
    curves = {
        name: (
            pd.Series([spearman_brown(values["icc_single"], count) for count in raters], raters),
            pd.Series([values["icc_means"]], [values["raters_per_image"]]),
        )
        for name, values in shown.items()
    }
    caption = "How reliability grows with the number of raters. A dot marks this study."
    if len(positive) > len(shown):
        caption += f" The {len(shown)} attributes with the least agreement are shown."
    return {
        "reliability": reliability_chart(curves, target=target, caption=caption, simulated=ratings.simulated)
    }
