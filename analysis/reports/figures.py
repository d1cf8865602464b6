"""The kinds of chart that reports use, each saved as SVG, PNG and PDF."""

import io
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from analysis.reports.lettering import FONT, can_draw, shorten, supply_letters, text_width, with_font, wrap

INK, MUTED, GRID, ACCENT, SIMULATED = "#1c2530", "#5b6775", "#e3e7ec", "#24608f", "#a34a00"
# After the accent come Okabe and Ito's colours, which readers with colour blindness can tell apart.
LINE_COLOURS = (ACCENT, "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", INK)

# Narrow enough that labels stay legible on a phone or in one column of a journal.
_WIDTH_INCHES = 5.0
_STYLE: dict[Any, Any] = {
    "font.family": "sans-serif",
    "font.sans-serif": [FONT, "Verdana", "Arial"],
    "font.size": 9.5,
    "text.parse_math": False,
    # Hinted letters change width with the resolution, which would spoil a layout shared by all formats.
    "text.hinting": "no_hinting",
    "figure.constrained_layout.w_pad": 0.08,
    "text.color": INK,
    "axes.labelcolor": MUTED,
    "axes.edgecolor": MUTED,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "grid.color": GRID,
    "xtick.color": MUTED,
    "xtick.labelcolor": INK,
    "ytick.left": False,
    "legend.frameon": False,
    "legend.fontsize": 9,
    # Text stays editable in both vector formats, and the same data give the same bytes.
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
    "svg.hashsalt": "cogsite",
}
_FORMATS: dict[str, dict[str, Any]] = {
    "svg": {"metadata": {"Date": None}},
    "png": {"dpi": 300},
    "pdf": {"metadata": {"CreationDate": None}},
}


@dataclass(frozen=True)
class Chart:
    caption: str
    files: dict[str, bytes]
    """The figure by file extension."""


def bar_chart(
    shares: pd.DataFrame, *, series: Sequence[str], axis_label: str, caption: str, simulated: bool
) -> Chart:
    """Grouped bars from `label`, `rank` (from 1, naming a `series`), `ratio`, `ci_*` and `chance`."""
    files: dict[str, bytes] = {}
    with drawing(files, height=3.4, simulated=simulated) as axes:
        group, labels = pd.factorize(shares["label"])
        width = 0.82 / len(series)
        rank = shares["rank"].to_numpy(dtype=int) - 1
        x = group + (rank - (len(series) - 1) / 2) * width
        colours = mpl.colormaps["Blues_r"](np.linspace(0.2, 0.75, len(series)))
        handles: list[Any] = [
            axes.bar(
                x[rank == r],
                shares["ratio"][rank == r],
                width * 0.92,
                color=colours[r],
                label=plain_label(name, 16),
            )
            for r, name in enumerate(series)
        ]
        axes.vlines(x, shares["ci_low"], shares["ci_high"], color=INK, linewidth=1)
        for end in ("ci_low", "ci_high"):
            axes.hlines(shares[end], x - width / 6, x + width / 6, color=INK, linewidth=1)
        chance = axes.hlines(shares["chance"], x - width / 2, x + width / 2, color=SIMULATED, linewidth=1.2)
        chance.set(label="Chance", linestyle=(0, (2, 1)))
        room = 52 // len(labels)
        axes.set_xticks(
            range(len(labels)), ["\n".join(wrap(plain_label(name, 2 * room), room)) for name in labels]
        )
        axes.tick_params(axis="x", length=0, pad=6)
        axes.set(ylabel=axis_label, ylim=(0, min(1.02, shares["ci_high"].max() + 0.08)))
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.grid(axis="y")
        columns = 3 if len(series) > 3 else len(series) + 1
        axes.figure.legend(
            handles=[*handles, chance], loc="outside lower center", ncols=columns, handlelength=1.3
        )
    return Chart(caption, files)


def interval_chart(
    estimates: pd.DataFrame,
    *,
    axis_label: str,
    reference_label: str,
    percent: bool,
    caption: str,
    simulated: bool,
) -> Chart:
    """One line for each row of `label`, `value`, `ci_low`, `ci_high` and `reference`, from the top down."""
    files: dict[str, bytes] = {}
    rows = len(estimates)
    with drawing(files, height=1.15 + rows * (0.38 if rows < 7 else 0.24), simulated=simulated) as axes:
        y = np.arange(rows)
        reference = axes.vlines(estimates["reference"], y - 0.5, y + 0.5, color=SIMULATED, linewidth=1.2)
        reference.set(label=reference_label, linestyle=(0, (2, 1)))
        interval = axes.hlines(
            y, estimates["ci_low"], estimates["ci_high"], color=ACCENT, label="95% interval"
        )
        axes.plot(estimates["value"], y, "o", color=ACCENT, markersize=5, clip_on=False)
        axes.set_yticks(y, [plain_label(label, 31) for label in estimates["label"]])
        axes.set(xlabel=plain_label(axis_label, 44), ylim=(rows - 0.5, -0.5))
        axes.grid(axis="x")
        if percent:
            axes.set(xlim=(0, 1), xticks=np.linspace(0, 1, 5))
            axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.figure.legend(handles=[interval, reference], loc="outside lower right", ncols=2)
    return Chart(caption, files)


def sorted_means_chart(
    means: pd.DataFrame, *, scale: tuple[float, float] | None, axis_label: str, caption: str, simulated: bool
) -> Chart:
    """Every `mean` with its `ci_low` and `ci_high`, lowest first."""
    files: dict[str, bytes] = {}
    means = means.sort_values("mean", kind="stable")
    place = np.arange(len(means)) + 1
    crowded = len(means) > 120
    with drawing(files, height=3.2, simulated=simulated) as axes:
        style: dict[str, Any] = {"color": "#a9c6de", "label": "95% interval"}
        if crowded:
            axes.fill_between(place, means["ci_low"], means["ci_high"], step="mid", linewidth=0, **style)
        else:
            axes.vlines(place, means["ci_low"], means["ci_high"], linewidth=1.4, **style)
        axes.plot(place, means["mean"], "-" if crowded else "o", color=ACCENT, markersize=3, label="Mean")
        axes.set(xlabel="Images, from lowest mean to highest", ylabel=plain_label(axis_label, 34))
        if scale:
            margin = (scale[1] - scale[0]) * 0.03
            axes.set_ylim(scale[0] - margin, scale[1] + margin)
        axes.set_xlim(0.5, len(means) + 0.5)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
        axes.grid(axis="y")
        axes.figure.legend(loc="outside lower right", ncols=2)
    return Chart(caption, files)


def reliability_chart(
    curves: Mapping[str, tuple[pd.Series, pd.Series]], *, target: float, caption: str, simulated: bool
) -> Chart:
    """For each name, a line of reliability by number of raters, and the points to mark on it."""
    files: dict[str, bytes] = {}
    with drawing(files, height=3.0 + 0.2 * (len(curves) // 2 + 1), simulated=simulated) as axes:
        handles = []
        for (curve, marked), colour in zip(curves.values(), LINE_COLOURS, strict=False):
            handles += axes.plot(curve.index, curve, color=colour)
            axes.plot(marked.index, marked, "o", color=colour, markersize=5, clip_on=False)
        handles.append(axes.axhline(target, color=MUTED, linewidth=1.2, linestyle=(0, (2, 1))))
        axes.set(xlabel="Raters per image", ylabel="Reliability of the image means", ylim=(0, 1.02))
        axes.set_xlim(left=0)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
        axes.grid(axis="y")
        labels = [*(plain_label(name, 24) for name in curves), f"Target, {target:g}"]
        columns = 3 if max(map(text_width, labels)) <= 14 else 2
        axes.figure.legend(handles, labels, loc="outside lower right", ncols=columns)
    return Chart(caption, files)


def font_warnings(labels: Iterable[str]) -> list[str]:
    if can_draw("".join(labels)):
        return []
    return ["Some names have letters that the PNG and PDF figures cannot draw. Use the SVG figures."]


def plain_label(text: str, limit: int) -> str:
    """One short line, without the control characters that would make an SVG invalid."""
    return shorten("".join(c if c.isprintable() else " " for c in text), limit)


@contextmanager
def drawing(files: dict[str, bytes], *, height: float, simulated: bool) -> Iterator[Axes]:
    """Axes to draw on; the finished figure is put into `files`."""
    with mpl.rc_context(_STYLE), warnings.catch_warnings():
        # font_warnings says this once, in the researcher's words.
        warnings.filterwarnings("ignore", "Glyph .* missing from font|Matplotlib currently does not support")
        figure = Figure(figsize=(_WIDTH_INCHES, height + 0.25 * simulated), layout="constrained")
        if simulated:
            figure.suptitle("SIMULATED DATA", x=0.99, ha="right", color=SIMULATED, size=9, weight="bold")
        yield figure.add_subplot()
        if letters := supply_letters(figure):
            # A PDF's TrueType cannot hold their font.
            mpl.rcParams["pdf.fonttype"] = 3
        # Laid out once here, instead of once for each format.
        figure.draw_without_rendering()
        figure.set_layout_engine(None)
        for extension, options in _FORMATS.items():
            buffer = io.BytesIO()
            figure.savefig(buffer, format=extension, **options)
            files[extension] = buffer.getvalue()
        if letters:
            files["svg"] = with_font(files["svg"], letters)
