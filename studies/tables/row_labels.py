"""Find the rows that are labelled unlike the rest."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from studies.tables.text import IMAGE_FILE

_MIN_ALIKE = 8
_MOST = 0.8


def odd_labels(labels: Sequence[str]) -> np.ndarray:
    """Those that lack the digits, the file extension or any text, where most labels have them."""
    codes, distinct = pd.factorize(np.array(labels, dtype=object))
    shapes = [(bool(text), bool(re.search(r"\d", text)), bool(IMAGE_FILE.search(text))) for text in distinct]
    tally: Counter[tuple[bool, ...]] = Counter()
    for shape, count in zip(shapes, np.bincount(codes), strict=True):
        tally[shape] += count
    usual = max(tally, key=tally.__getitem__, default=())
    lacking = [
        not shape[2] and any(has and not own for has, own in zip(usual, shape, strict=True))
        for shape in shapes
    ]
    return np.array(lacking, bool)[codes]


def strays(labels: Sequence[str]) -> np.ndarray:
    """The odd labels among names that follow a system: those of files, or a few stems with numbers."""
    codes, distinct = pd.factorize(np.array(labels, dtype=object))
    files = np.array([bool(IMAGE_FILE.search(text)) for text in distinct], bool)
    stems = pd.factorize(np.array([re.sub(r"\d+", "#", IMAGE_FILE.sub("", t)) for t in distinct], object))[0]
    numbered = np.bincount(stems)[stems] > 2
    regular = files | numbered
    if regular.sum() < max(_MIN_ALIKE, _MOST * len(distinct)):
        return np.zeros(len(labels), bool)
    # "face4" belongs with "face3.jpg", but "Group 1" to "Group 3" do not.
    belongs = np.isin(stems, stems[files]) if files.mean() >= _MOST else regular
    return odd_labels(labels) & ~belongs[codes]
