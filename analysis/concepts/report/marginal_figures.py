"""Charts of two distributions of marginals and their difference, with a panel for each context size."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from analysis.concepts.design import Design
from analysis.concepts.distributions import ALPHA, Difference
from analysis.concepts.report.canvas import panels
from analysis.reports import figures
from analysis.reports.figures import ACCENT, LINE_COLOURS, MUTED, Chart


def marginal_charts(design: Design, difference: Difference) -> dict[str, Chart]:
    def distributions(axes: Axes, bins: pd.DataFrame) -> None:
        for side, label, colour in zip(("first", "second"), design.labels, LINE_COLOURS, strict=False):
            # A label that starts with an underscore would be left out of the legend.
            name = f" {figures.plain_label(label, 26)}"
            axes.stairs(
                100 * bins[side], _edges(bins), baseline=None, color=colour, linewidth=1.5, label=name
            )

    caption = (
        f"{design.symbol}: {design.labels[0]} minus {design.labels[1]}. If the groups did not differ, every "
        f"point would stay in the grey band in {1 - ALPHA:.0%} of analyses. Filled points leave it. Lines "
        "are 95% intervals over images, each for its own bin."
    )
    return {
        design.statistic: Chart(
            caption, _by_size(design, difference, _differences, f"{design.symbol}, in percentage points")
        ),
        "distributions": Chart(
            "The two distributions. The first and last bins also hold the tails beyond them.",
            _by_size(design, difference, distributions, "Percent of marginals"),
        ),
    }


def _edges(bins: pd.DataFrame) -> np.ndarray:
    return np.append(bins["bin_low"], bins["bin_high"].iloc[-1])


def _differences(axes: Axes, bins: pd.DataFrame) -> None:
    axes.use_sticky_edges = False
    middle = (bins["bin_low"] + bins["bin_high"]) / 2
    limit, value = 100 * bins["chance_limit"], 100 * bins["difference"]
    axes.stairs(limit, _edges(bins), baseline=-limit, fill=True, color="#dde2e8", label="Range of chance")
    axes.axhline(0, color=MUTED, linewidth=0.8)
    axes.vlines(middle, 100 * bins["ci_low"], 100 * bins["ci_high"], color=ACCENT, label="95% interval")
    fill = np.where(bins["p_adjusted"] <= ALPHA, ACCENT, "#ffffff")
    axes.scatter(middle, value, s=18, facecolors=list(fill), edgecolors=ACCENT, zorder=3)


def _by_size(
    design: Design, difference: Difference, draw: Callable[[Axes, pd.DataFrame], None], axis_label: str
) -> dict[str, bytes]:
    sizes = list(zip(design.settings.context_sizes, design.settings.context_percents, strict=True))
    files: dict[str, bytes] = {}
    with panels(files, len(sizes), height=1.2 + 1.5 * len(sizes), sharex=True, sharey=True) as rows:
        for axes, (size, percent) in zip(rows, sizes, strict=True):
            bins = difference.bins[difference.bins["context_size"] == size]
            draw(axes, bins)
            axes.set_title(f"Contexts of {size} patches ({percent}%)", loc="left", size=9.5)
            axes.grid(axis="y")
        rows[-1].set(xlabel="Size of the marginal, the norm of Δf", xlim=_edges(bins)[[0, -1]])
        rows[-1].figure.supylabel(axis_label, size=9.5, color=MUTED)
        rows[-1].figure.legend(*rows[-1].get_legend_handles_labels(), loc="outside lower right", ncols=2)
    return files
