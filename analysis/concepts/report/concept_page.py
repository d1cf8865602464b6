"""The report on one image's concepts."""

from collections.abc import Mapping

from analysis.concepts.strengths import NEGLIGIBLE_BELOW, REBUILT_WITHIN, Strengths
from analysis.reports.figures import Chart
from analysis.reports.pages import embedded, percent, render_page, signed, software_in_words
from analysis.reports.tables import Cell, Table
from cogsite.common.wording import counted


def concept_page(
    sides: Mapping[str, Strengths],
    charts: Mapping[str, Chart],
    *,
    title: str,
    relu: str,
    grid: tuple[int, int],
    warnings: list[str],
    device: str,
    torch: str,
) -> bytes:
    strengths = sides[relu]
    total = len(strengths.concepts)
    regions = [
        (
            str(row["region"]),
            [
                Cell(f"{row['contribution']:z.1%}"),
                Cell(signed(row["shapley_norm"])),
                Cell(signed(row["strength_alone"])),
            ],
        )
        for row in strengths.regions.to_dict("records")
    ]
    context = {
        "title": title,
        "regions": counted(grid[0] * grid[1], "region"),
        "grid": f"{grid[0]} \N{MULTIPLICATION SIGN} {grid[1]}",
        "total": f"{total:,}",
        "subsets": f"{total + 1:,}",
        "effect": signed(strengths.effect),
        "relu": relu,
        "sides": {side: _sparsity(measured) for side, measured in sides.items()},
        "held_if_equal": percent(strengths.top_count / total, 0),
        "negligible_below": percent(NEGLIGIBLE_BELOW, 0),
        "rebuilt_within": percent(REBUILT_WITHIN, 0),
        "shapley": Table(["Region", "Share of the effect", "Norm of its value", "Strength alone"], regions),
        "charts": {name: embedded(chart) for name, chart in charts.items()},
        "warnings": warnings,
        "device": device,
        "software": f"PyTorch {torch}, {software_in_words()}",
    }
    return render_page("reports/concepts/concepts.html", context)


def _sparsity(strengths: Strengths) -> dict[str, str]:
    return {
        "negligible": f"{strengths.negligible:,}",
        "negligible_share": percent(strengths.negligible / len(strengths.concepts), 0),
        "held_by_top": percent(strengths.held_by_top, 0),
        "needed": f"{strengths.needed_to_rebuild:,}",
    }
