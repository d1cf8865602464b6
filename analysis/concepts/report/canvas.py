"""A figure with a grid of panels."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from matplotlib.axes import Axes

from analysis.reports import figures


@contextmanager
def panels(
    files: dict[str, bytes], rows: int = 1, columns: int = 1, *, height: float, **options: Any
) -> Iterator[list[Axes]]:
    """Axes row by row, in the style of all reports; the finished figure is put into `files`."""
    with figures.drawing(files, height=height, simulated=False) as only:
        figure = only.figure
        only.remove()
        yield list(figure.subplots(rows, columns, squeeze=False, **options).flat)
