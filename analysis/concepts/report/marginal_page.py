"""The report on two distributions of marginals."""

from collections.abc import Mapping
from typing import Any

from analysis.concepts.design import Design
from analysis.concepts.distributions import (
    ALL_SIZES,
    ALPHA,
    BINNED_SHARE,
    BINS,
    MEASURES,
    SHUFFLES,
    TAIL_SHARE,
    Difference,
)
from analysis.reports.figures import Chart
from analysis.reports.pages import embedded, p_value, percent, render_page, signed, software_in_words
from analysis.reports.tables import Cell, Table
from cogsite.common.wording import counted, listed
from revision.engine.concepts.settings import LAYERS, PATCHES_PER_CONTEXT

NAMES = {"mean": "Mean marginal", "small_share": "Small marginals", "large_share": "Large marginals"}
# The share that the paper's hypothesis expects to be higher in the first group.
PREDICTED = {"tau": "large_share", "kappa": "small_share"}


def marginal_page(
    design: Design,
    difference: Difference,
    charts: Mapping[str, Chart],
    *,
    title: str,
    warnings: list[str],
    device: str,
    torch: str,
) -> bytes:
    settings, (first, second) = design.settings, design.images
    context = {
        "title": title,
        "design": design,
        "is_kappa": design.statistic == "kappa",
        "layer": LAYERS[settings.layer],
        "images": f"{counted(first, 'pair')} of images"
        if design.paired
        else f"{first:,} and {second:,} images",
        "headline": _headline(design, difference),
        "differs": difference.p <= ALPHA,
        "p": p_value(difference.p),
        "findings": [_finding(measure, difference) for measure in MEASURES],
        "table": _table(design, difference),
        "difference_chart": embedded(charts[design.statistic]),
        "distributions_chart": embedded(charts["distributions"]),
        "sizes": listed([str(size) for size in settings.context_sizes]),
        "contexts": counted(settings.contexts, "random context"),
        "patches": str(PATCHES_PER_CONTEXT[settings.layer]),
        "blur": f"{settings.blur_sigma_px:g}",
        "seed": str(settings.seed),
        "tail": percent(TAIL_SHARE, 0),
        "bins": str(BINS),
        "binned": percent(BINNED_SHARE, 0),
        "shuffles": f"{SHUFFLES:,}",
        "warnings": warnings,
        "device": device,
        "software": f"PyTorch {torch}, {software_in_words()}",
    }
    return render_page("reports/concepts/marginals.html", context)


def _headline(design: Design, difference: Difference) -> str:
    measure = PREDICTED[design.statistic]
    row, noun = difference.overall(measure), NAMES[measure].lower()
    first, second = (f"“{label}”" for label in design.labels)
    if design.statistic == "kappa":
        first, second = "The blurred copy", "the unblurred images"
    if row["p"] > ALPHA:
        return f"{first} and {second} do not detectably differ in their share of {noun}."
    return f"{first} has {'more' if row['difference'] > 0 else 'fewer'} {noun} than {second}."


def _estimate(measure: str, row: Any) -> Cell:
    scale = 1 if measure == "mean" else 100
    value, low, high = (signed(scale * row[column]) for column in ("difference", "ci_low", "ci_high"))
    return Cell(f"+{value}" if row["difference"] > 0 else value, f"{low} to {high}")


def _finding(measure: str, difference: Difference) -> dict[str, object]:
    row = difference.overall(measure)
    show = signed if measure == "mean" else percent
    verdict = "Higher" if row["difference"] > 0 else "Lower"
    return {
        "name": NAMES[measure],
        "estimate": _estimate(measure, row),
        "unit": "" if measure == "mean" else "points",
        "sides": f"{show(row['first'])} against {show(row['second'])}",
        "verdict": verdict if row["p"] <= ALPHA else "No detectable difference",
        "p": p_value(row["p"]),
    }


def _table(design: Design, difference: Difference) -> Table:
    rows = {(row["context_size"], row["measure"]): row for row in difference.measures.to_dict("records")}
    names: dict[int | str, str] = {size: f"{size} patches" for size in design.settings.context_sizes}
    return Table(
        ["Context", *(NAMES[measure] for measure in MEASURES)],
        [
            (name, [_estimate(measure, rows[size, measure]) for measure in MEASURES])
            for size, name in (names | {ALL_SIZES: "Average"}).items()
        ],
        note="Shares are in percentage points.",
    )
