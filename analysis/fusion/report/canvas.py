"""What the fusion figures share: a drawing of any width, labels, and the colours of data sets."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from matplotlib.axes import Axes

from analysis.fusion.stats.results import Stack
from analysis.reports import figures
from analysis.reports.pages import signed

# Okabe and Ito's colours, which readers with colour blindness can tell apart.
SHARED = "#e69f00"
_SOURCES = ("#0072b2", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#777777")


@contextmanager
def drawing(files: dict[str, bytes], *, width: float, height: float, simulated: bool) -> Iterator[Axes]:
    """Axes on a figure of this size in inches; the finished figure is put into `files`."""
    with figures.drawing(files, height=height, simulated=simulated) as axes:
        figure = axes.get_figure(root=True)
        assert figure is not None
        figure.set_figwidth(width)
        yield axes


def label(name: str, limit: int = 24) -> str:
    return figures.plain_label(name.replace("_", " "), limit)


def short_number(value: float) -> str:
    """Two decimals with no leading zero, as coefficients are printed in journals."""
    return re.sub(r"\b0\.", ".", signed(value))


def source_colour(stack: Stack, source: str) -> str:
    return _SOURCES[list(stack.sources).index(source) % len(_SOURCES)]


def attribute_origin(stack: Stack, attribute: str) -> tuple[str, str]:
    """The words and the colour for where an attribute was rated."""
    first, *others = stack.sources_of(attribute)
    return ("Shared", SHARED) if others else (figures.plain_label(first, 34), source_colour(stack, first))
