"""The files that an analysis hands back."""

import json
from collections.abc import Mapping
from math import isnan

import numpy as np
import pandas as pd

from analysis.reports.figures import Chart
from analysis.reports.pages import software_versions
from cogsite.common.formula_escaping import guard_cell


def result_files(
    page: bytes,
    tables: Mapping[str, pd.DataFrame],
    charts: Mapping[str, Chart],
    summary: Mapping[str, object],
    *,
    simulated: bool,
) -> dict[str, bytes]:
    files = {"report.html": page}
    files |= {f"{stem}.csv": csv_bytes(table, simulated=simulated) for stem, table in tables.items()}
    for stem, chart in charts.items():
        files |= {f"{stem}.{extension}": content for extension, content in chart.files.items()}
    about = {
        **summary,
        "simulated": simulated,
        "files": sorted(files),
        "versions": software_versions(),
    }
    text = json.dumps(about, indent=2, ensure_ascii=False, allow_nan=False)
    return files | {"summary.json": text.encode() + b"\n"}


FLOAT_FORMAT = "%.12g"


def csv_bytes(table: pd.DataFrame, *, simulated: bool) -> bytes:
    """UTF-8 CSV with a `simulated` column, so that a table passed on alone still says what it is."""
    marked = table.assign(simulated=str(simulated).lower())
    for column in table.select_dtypes(exclude="number"):
        marked[column] = table[column].map(str).map(guard_cell)
    # pandas is slower, as it asks of each number through several calls whether it is missing.
    for place, dtype in enumerate(marked.dtypes):
        if dtype == "float64":
            numbers = marked.iloc[:, place].tolist()
            texts = ["" if isnan(number) else FLOAT_FORMAT % number for number in numbers]
            marked.isetitem(place, np.array(texts, dtype=object))
    return marked.to_csv(index=False, float_format=FLOAT_FORMAT, lineterminator="\r\n").encode()
