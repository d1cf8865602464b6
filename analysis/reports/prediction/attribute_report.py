"""The result files of predicting one attribute from others."""

from analysis.prediction.attributes import AttributeComparison
from analysis.reports.pages import render_page
from analysis.reports.prediction.performance import Performance
from analysis.reports.result_files import result_files
from cogsite.wording import listed


def attribute_files(comparison: AttributeComparison, *, title: str) -> dict[str, bytes]:
    methods = list(comparison.attributes)
    labels = dict(zip(methods, methods, strict=True))
    performance = Performance(comparison.evaluation, labels, methods[-1], comparison.simulated)
    charts, warnings = performance.charts(), comparison.warnings + performance.warnings()
    context = performance.context(charts) | {
        "title": title,
        "warnings": warnings,
        "attributes": {method: listed(names) for method, names in comparison.attributes.items()},
    }
    page = render_page("reports/prediction/attributes.html", context)
    summary = performance.summary() | {"warnings": warnings}
    return result_files(page, performance.tables(), charts, summary, simulated=comparison.simulated)
