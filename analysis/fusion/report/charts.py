"""The figures of a fusion report, other than the path diagram."""

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from analysis.fusion.report.canvas import attribute_origin, drawing, label
from analysis.fusion.report.path_diagram import path_diagram
from analysis.fusion.stats.links import rated_together
from analysis.fusion.stats.missing.imputation import (
    BURN_IN,
    INDEPENDENT,
    STRIDE,
    Imputations,
    autocorrelations,
)
from analysis.fusion.stats.results import Results, Stack
from analysis.reports.figures import ACCENT, INK, MUTED, SIMULATED, Chart
from analysis.reports.lettering import wrap

WIDTH = 5.0
MAX_SCREE_POINTS = 15


def fusion_charts(results: Results) -> dict[str, Chart]:
    stack, charts = results.stack, {}
    if results.attempt and results.fitted:
        charts["path_diagram"] = path_diagram(results.attempt, results.fitted, stack)
    if len(stack.sources) > 1:
        charts["overlap"] = overlap_chart(stack)
    if results.exploration:
        charts["parallel_analysis"] = _scree_chart(results.exploration.scree, stack.simulated)
    if results.checks:
        charts["chain"] = _chain_chart(results.checks.imputations, stack)
        charts["imputed_values"] = _distribution_chart(results.checks.imputations, stack)
    return charts | {"correlations": _correlation_chart(results.correlation, stack)}


def overlap_chart(stack: Stack) -> Chart:
    counts = stack.overlap.sort_values(list(stack.sources), key=lambda count: count == 0, kind="stable")
    files: dict[str, bytes] = {}
    with drawing(files, width=WIDTH, height=0.9 + 0.19 * len(counts), simulated=stack.simulated) as axes:
        rows, columns = np.nonzero(counts.to_numpy())
        colours = [attribute_origin(stack, name)[1] for name in counts.index[rows]]
        corners = np.array([(-0.48, -0.4), (0.48, -0.4), (0.48, 0.4), (-0.48, 0.4)])
        axes.add_collection(PolyCollection(list(np.c_[columns, rows][:, None] + corners), fc=colours, lw=0))
        room = 40 // counts.shape[1]
        names = [
            "\n".join([*wrap(label(name, 2 * room), room), f"{len(part):,} images"])
            for name, part in stack.sources.items()
        ]
        axes.set_xticks(range(len(names)), names, size=8.5)
        axes.set_yticks(range(len(counts)), [label(name) for name in counts.index], size=8.5)
        axes.set(xlim=(-0.5, len(names) - 0.5), ylim=(len(counts) - 0.5, -0.6))
        axes.tick_params(bottom=False, labelbottom=False, labeltop=True)
        axes.spines["bottom"].set_visible(False)
    shared = len(stack.shared)
    caption = f"What each data set rated. Orange marks the shared attributes: {shared} of {len(counts)}."
    return Chart(caption, files)


def _scree_chart(scree: pd.DataFrame, simulated: bool) -> Chart:
    shown = scree.head(max(MAX_SCREE_POINTS, scree["kept"].sum() + 2))
    files: dict[str, bytes] = {}
    with drawing(files, width=WIDTH, height=3, simulated=simulated) as axes:
        axes.plot(shown["number"], shown["eigenvalue"], "o-", color=ACCENT, markersize=4, label="These data")
        axes.plot(shown["number"], shown["chance"], "--", color=SIMULATED, label="Chance (95th percentile)")
        axes.set(xlabel="Component", ylabel="Eigenvalue", ylim=(0, None))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.grid(axis="y")
        axes.legend()
    return Chart(f"Parallel analysis. Components above chance: {scree['kept'].sum()}.", files)


def _correlation_chart(correlation: pd.DataFrame, stack: Stack) -> Chart:
    size = len(correlation)
    rows, columns = np.nonzero(rated_together(stack.table[correlation.columns]).to_numpy() == 0)
    width = max(WIDTH, 2.2 + 0.125 * size)
    files: dict[str, bytes] = {}
    with drawing(files, width=width, height=width - 0.5, simulated=stack.simulated) as axes:
        cells = axes.imshow(correlation, cmap="RdBu", vmin=-1, vmax=1, interpolation="none", aspect="auto")
        axes.plot(columns, rows, "x", color=INK, markersize=3, markeredgewidth=0.6)
        names = [label(name, 20) for name in correlation.columns]
        axes.set_xticks(range(size), names, rotation=90, size=7.5)
        axes.set_yticks(range(size), names, size=7.5)
        axes.tick_params(length=0)
        axes.spines["bottom"].set_visible(False)
        axes.figure.colorbar(cells, ax=axes, shrink=0.6, ticks=[-1, 0, 1]).ax.tick_params(labelsize=8)
        if len(rows):
            axes.set_title(
                "\N{MULTIPLICATION SIGN} never rated on the same image", size=8, color=MUTED, loc="left"
            )
    caption = "Correlations among the attributes."
    if len(rows) and correlation.notna().all(axis=None):
        caption += " Marked pairs rest partly on the prior."
    return Chart(caption, files)


def _chain_chart(imputations: Imputations, stack: Stack) -> Chart:
    names, traces = stack.table.columns, imputations.traces
    first, second = np.triu_indices(len(names), 1)
    kinds = {
        "Mean": (imputations.mean_traces, list(names)),
        "Variance": (np.diagonal(traces, axis1=1, axis2=2), list(names)),
        "Correlation": (traces[:, first, second], list(names[first] + " with " + names[second])),
    }
    lags = STRIDE * np.arange(min(2 * imputations.thinning // STRIDE + 1, len(traces)))
    files: dict[str, bytes] = {}
    with drawing(files, width=WIDTH, height=5.6, simulated=stack.simulated) as placeholder:
        figure = placeholder.figure
        placeholder.remove()
        *panels, last = figure.subplots(4, height_ratios=[1, 1, 1, 1.6])
        for axes, (kind, (series, subjects)) in zip(panels, kinds.items(), strict=True):
            slowest = int(autocorrelations(series)[1].argmax())
            axes.plot(
                BURN_IN + STRIDE * np.arange(1, len(series) + 1), series[:, slowest], color=ACCENT, lw=0.8
            )
            axes.set_title(f"{kind} of {label(subjects[slowest], 50)}", size=8.5, loc="left")
            axes.locator_params(nbins=3)
            axes.tick_params(labelsize=8)
        panels[-1].set_xlabel("Iteration", size=8.5)
        last.plot(lags, imputations.autocorrelation[: len(lags)], color=ACCENT)
        last.axhline(INDEPENDENT, color=MUTED, lw=0.8, ls=":")
        last.axvline(
            imputations.thinning, color=SIMULATED, lw=1.2, ls="--", label="Spacing of the imputations"
        )
        last.set_title("Autocorrelation of the slowest 5% of the parameters", size=8.5, loc="left")
        last.set_xlabel("Lag in iterations", size=8.5)
        last.locator_params(nbins=4)
        last.tick_params(labelsize=8)
        last.legend(fontsize=8, loc="upper right", frameon=True, edgecolor="none", framealpha=1)
    caption = "The slowest mean, variance and correlation, standardised. They should wander but not drift."
    return Chart(caption, files)


def _distribution_chart(imputations: Imputations, stack: Stack) -> Chart:
    table, per_row = stack.table, 3
    gappy = [column for column, name in enumerate(table.columns) if table[name].hasnans]
    rows = -(-len(gappy) // per_row)
    files: dict[str, bytes] = {}
    # One set of axes for all the panels: dozens of separate ones take seconds to lay out.
    with drawing(files, width=WIDTH, height=0.5 + 0.72 * rows, simulated=stack.simulated) as axes:
        filled, outlined = [], []
        for place, column in enumerate(gappy):
            ratings = table.iloc[:, column]
            samples = (
                ratings.dropna().to_numpy(),
                imputations.tables[:, ratings.isna().to_numpy(), column].ravel(),
            )
            edges = _bin_edges(*samples)
            densities = np.array([np.histogram(sample, edges)[0] / len(sample) for sample in samples])
            left, floor = place % per_row, place // per_row + 0.9
            x = left + 0.9 * np.linspace(0, 1, len(edges)).repeat(2)
            observed, imputed = (
                np.c_[x, floor - 0.62 * np.pad(d.repeat(2), 1)] for d in densities / densities.max()
            )
            filled.append(observed)
            outlined.append(imputed)
            axes.text(left, floor - 0.68, label(table.columns[column], 22), size=8, in_layout=False)
        axes.add_collection(PolyCollection(filled, fc=ACCENT, alpha=0.35, lw=0))
        axes.add_collection(LineCollection(outlined, color=SIMULATED, lw=1))
        axes.set(xlim=(-0.01, per_row - 0.08), ylim=(rows, 0))
        axes.set_axis_off()
        keys = [
            Patch(fc=ACCENT, alpha=0.35, label="Observed"),
            Line2D([], [], color=SIMULATED, label="Imputed"),
        ]
        axes.figure.legend(handles=keys, loc="outside lower center", ncols=2)
    caption = (
        "Observed and imputed values. They need not match: the images that lack a rating may really differ."
    )
    return Chart(caption, files)


def _bin_edges(observed: np.ndarray, imputed: np.ndarray) -> np.ndarray:
    """Bins of a whole number of scale steps, because others make coarse ratings look like a comb."""
    low, high = np.quantile(imputed, [0.002, 0.998])
    low, high = min(low, observed.min()), max(high, observed.max())
    levels, counts = np.unique(observed, return_counts=True)
    common = levels[counts >= 0.02 * len(observed)]
    step = max(np.median(np.diff(common)), (high - low) / 1000) if len(common) > 1 else (high - low) / 1000
    width, anchor = step * np.ceil((high - low) / 18 / step), levels[counts.argmax()] - step / 2
    return anchor + width * np.arange(np.floor((low - anchor) / width), np.ceil((high - anchor) / width) + 1)
