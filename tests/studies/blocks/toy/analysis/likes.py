"""The report on a liking block."""

import io

import pandas as pd

from analysis.reports.pages import render_page
from analysis.reports.result_files import result_files
from analysis.results.jobs import Files
from analysis.results.study_reports import BlockData


def report(data: BlockData) -> Files:
    rows = pd.read_csv(io.BytesIO(data.table)).query("included")
    shares = rows.groupby("condition", as_index=False)[["liked"]].mean()
    simulated = data.selection.simulated
    page = render_page("reports/base.html", {"title": data.title, "simulated": simulated})
    return result_files(page, {"shares": shares}, {}, {"answers": len(rows)}, simulated=simulated)
