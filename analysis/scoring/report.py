"""The result files of scoring sets."""

import json
import math
from collections.abc import Callable, Iterable
from typing import Any

import matplotlib as mpl
import pandas as pd

from analysis.inputs.readings import Readings
from analysis.prediction.predictor import LABEL
from analysis.reports.figures import Chart, font_warnings, interval_chart
from analysis.reports.pages import embedded, p_value, percent, render_page, software_in_words
from analysis.reports.result_files import result_files
from analysis.reports.tables import NO_VALUE, Cell, Table, estimate_cell
from analysis.scoring.scoring import Comparison, Scoring
from cogsite.common.wording import counted

Show = Callable[[float], str]
MAX_MEASURES_DRAWN = 12
_MINUS = "\N{MINUS SIGN}"


def scoring_files(scoring: Scoring, *, title: str) -> dict[str, bytes]:
    reference, comparisons = scoring.conditions[0], scoring.comparisons
    names = [each.measure.name for each in comparisons]
    read = Readings(scoring.readings)
    warnings = scoring.warnings + read.warnings + font_warnings([*scoring.conditions, *names])
    charts: dict[str, Chart] = {}
    sections = []
    for number, comparison in enumerate(comparisons, start=1):
        drawn = _charts(comparison, reference, scoring.simulated) if number <= MAX_MEASURES_DRAWN else {}
        charts |= {f"{stem}_{number}": chart for stem, chart in drawn.items()}
        sections.append(_section(comparison, reference) | {"charts": list(map(embedded, drawn.values()))})
    sets = len({image.set for image in scoring.images})
    context = {
        **read.context,
        "title": title,
        "simulated": scoring.simulated,
        "warnings": warnings,
        "sample": f"{counted(len(scoring.images), 'image')} in {counted(sets, 'set')}",
        "reference": reference,
        "sections": sections,
        "software": software_in_words(),
    }
    tables = {
        "means": _stacked(names, (each.means for each in comparisons)),
        "differences": _stacked(names, (each.differences for each in comparisons)),
        "scores": _stacked(names, (_scores(scoring, each) for each in comparisons)),
        **read.tables,
    }
    summary = {
        **read.summary,
        "value_kind": LABEL,
        "sets": sets,
        "images": len(scoring.images),
        "reference": reference,
        "measures": list(map(_summary, comparisons)),
        "warnings": warnings,
    }
    page = render_page("reports/scoring/report.html", context)
    return result_files(page, tables, charts, summary, simulated=scoring.simulated)


def _stacked(names: list[str], tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables, keys=names, names=["measure"]).reset_index("measure").assign(value_kind=LABEL)


def _scores(scoring: Scoring, comparison: Comparison) -> pd.DataFrame:
    rows = [(each.picture.name, each.set, each.condition) for each in scoring.images]
    return pd.DataFrame(rows, columns=["file", "set", "condition"]).assign(score=comparison.measure.values)


def _summary(comparison: Comparison) -> dict[str, Any]:
    measure = comparison.measure
    # Through pandas' own JSON, which writes NaN as null.
    return {
        "name": measure.name,
        "source": measure.source,
        "threshold": measure.threshold,
        "threshold_origin": measure.threshold_origin,
        "means": json.loads(comparison.means.to_json(orient="records", double_precision=15)),
        "differences": json.loads(comparison.differences.to_json(orient="records", double_precision=15)),
    }


def _section(comparison: Comparison, reference: str) -> dict[str, Any]:
    measure, differences = comparison.measure, comparison.differences
    show = _number_format(comparison)
    against = differences["other"] == reference
    means = [
        (
            row["condition"],
            [
                Cell(f"{row['images']:,}"),
                estimate_cell(row["mean"], row["ci_low"], row["ci_high"], show),
                _share_cell(row, "positive"),
            ],
        )
        for row in comparison.means.to_dict("records")
    ]
    return {
        "name": measure.name,
        "source": measure.source,
        "means": Table(
            ["Condition", "Images", "Mean prediction", "Classed positive"],
            # The reference goes last, so that each row lines up with its difference alongside.
            [*means[1:], means[0]],
            f"Positive means above {measure.threshold:.4g}, {measure.threshold_origin}.",
        ),
        "against_reference": _difference_table(differences[against], show, name_other=False),
        "other_pairs": None
        if against.all()
        else _difference_table(differences[~against], show, name_other=True),
    }


def _difference_table(differences: pd.DataFrame, show: Show, *, name_other: bool) -> Table:
    rows = [
        (
            f"{row['condition']} {_MINUS} {row['other']}" if name_other else row["condition"],
            [
                estimate_cell(row["difference"], row["ci_low"], row["ci_high"], show),
                _share_cell(row, "improved"),
                Cell(NO_VALUE if math.isnan(row["p_holm"]) else p_value(row["p_holm"]).removeprefix("= ")),
                Cell(f"{row['sets']:,}"),
            ],
        )
        for row in differences.to_dict("records")
    ]
    difference = "Difference" if name_other else f"Minus {differences['other'].iloc[0]}"
    note = "Improved is the share of sets in which the difference is above zero."
    return Table(
        ["Pair" if name_other else "Condition", difference, "Improved", "Holm’s p", "Sets"], rows, note
    )


def _share_cell(row: dict[Any, Any], name: str) -> Cell:
    ends = row[f"{name}_ci_low"], row[f"{name}_ci_high"]
    return estimate_cell(row[f"share_{name}"], *ends, lambda share: percent(share, 0))


def _number_format(comparison: Comparison) -> Show:
    """Scores come on any scale, so the precision of the differences sets the decimals."""
    margin = (comparison.differences["ci_high"] - comparison.differences["difference"]).median()
    decimals = 3 if math.isnan(margin) else min(max(1 - math.floor(math.log10(margin)), 0), 8)
    return lambda value: f"{value:z,.{decimals}f}".replace("-", _MINUS)


# Differences are small numbers with long labels, which would overlap at the usual size.
@mpl.rc_context({"xtick.labelsize": 7.5, "axes.formatter.limits": (-3, 5)})
def _charts(comparison: Comparison, reference: str, simulated: bool) -> dict[str, Chart]:
    name, differences = comparison.measure.name, comparison.differences
    rows = differences[differences["other"] == reference].rename(columns={"condition": "label"})
    improved = rows.assign(
        value=rows["share_improved"], ci_low=rows["improved_ci_low"], ci_high=rows["improved_ci_high"]
    )
    return {
        "differences": interval_chart(
            rows.assign(value=rows["difference"], reference=0),
            axis_label=f"Change in predicted {name}",
            reference_label="No change",
            percent=False,
            caption=f"Model predictions of {name}: each condition minus “{reference}” of the same set.",
            simulated=simulated,
        ),
        "improved": interval_chart(
            improved.assign(reference=0.5),
            axis_label=f"Sets with higher predicted {name}",
            reference_label="Half",
            percent=True,
            caption=f"Model predictions of {name}: how often a condition scores above “{reference}”.",
            simulated=simulated,
        ),
    }
