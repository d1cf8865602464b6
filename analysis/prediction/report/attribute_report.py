"""The result files of predicting one attribute from others."""

from collections.abc import Mapping, Sequence
from typing import Any

from analysis.inputs.readings import Reading, Readings
from analysis.prediction.attributes import AttributeComparison
from analysis.prediction.report.performance import Performance
from analysis.reports.pages import render_page
from analysis.reports.result_files import result_files
from cogsite.common.wording import listed


def attribute_files(
    comparison: AttributeComparison, *, title: str, accounts: Sequence[Mapping[str, Any] | None] = ()
) -> dict[str, bytes]:
    read = Readings([*map(Reading, accounts), Reading(None, comparison.image_matches)])
    methods = list(comparison.attributes)
    labels = dict(zip(methods, methods, strict=True))
    performance = Performance(comparison.evaluation, labels, methods[-1], comparison.simulated)
    charts, warnings = performance.charts(), comparison.warnings + performance.warnings()
    context = performance.context(charts) | {
        **read.context,
        "title": title,
        "warnings": warnings,
        "attributes": {method: listed(names) for method, names in comparison.attributes.items()},
    }
    page = render_page("reports/prediction/attributes.html", context)
    summary = performance.summary() | read.summary | {"warnings": warnings}
    return result_files(
        page, performance.tables() | read.tables, charts, summary, simulated=comparison.simulated
    )
