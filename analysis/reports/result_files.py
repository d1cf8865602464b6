"""The files that an analysis hands back."""

import json
from collections.abc import Mapping

import pandas as pd

from analysis.reports.csv_files import csv_bytes
from analysis.reports.figures import Chart
from analysis.reports.pages import software_versions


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
