"""The tables of the fusion report, as text."""

from collections.abc import Callable, Iterator, Mapping
from math import isnan
from typing import Any

import numpy as np
import pandas as pd

from analysis.fusion.stats.proposal import MIN_LOADING
from analysis.fusion.stats.results import Exploration, ImputationChecks, Results
from analysis.fusion.stats.sem.fitting import Fitted
from analysis.fusion.stats.sem.measurement import Survey, reliabilities, shortest_survey
from analysis.fusion.stats.syntax.model_text import INTERCEPT
from analysis.reports.lettering import shorten
from analysis.reports.pages import p_value, percent, signed
from analysis.reports.tables import NO_VALUE, Cell, Table

MAX_AGREEMENT_ROWS = 10
MIN_HIDDEN = 10

Row = Mapping[Any, Any]


def report_tables(results: Results) -> dict[str, Table]:
    tables: dict[str, Table] = {}
    if results.fitted:
        tables |= _model_tables(results.fitted)
    if results.exploration:
        tables |= _exploration_tables(results.exploration)
    if results.checks:
        tables |= _imputation_tables(results.checks)
    if results.agreement is not None:
        tables["agreement"] = _agreement_table(results.agreement)
    if results.other_estimates is not None:
        tables["routes"] = _routes_table(results.other_estimates, results.failed_routes or {})
    return {name: table for name, table in tables.items() if table.rows}


def _table(
    frame: pd.DataFrame, first: str, columns: Mapping[str, Callable[[Row], Cell]], note: str = ""
) -> Table:
    """`frame`'s index names the rows, and each function makes the cells of one column."""
    records = zip(frame.index, frame.to_dict("records"), strict=True)
    rows = [(str(name), [cell(row) for cell in columns.values()]) for name, row in records]
    return Table([first, *columns], rows, note)


def _number(key: str, form: Callable[[Any], str] = signed) -> Callable[[Row], Cell]:
    return lambda row: Cell(NO_VALUE if isnan(row[key]) else form(row[key]))


def _share(key: str) -> Callable[[Row], Cell]:
    return _number(key, lambda share: percent(share, 0))


def _estimate(key: str, prefix: str, form: Callable[[float], str]) -> Callable[[Row], Cell]:
    """With its interval, whose columns start with `prefix`."""

    def cell(row: Row) -> Cell:
        if isnan(row[key]):
            return Cell(NO_VALUE)
        interval = f"{form(row[f'{prefix}ci_low'])} to {form(row[f'{prefix}ci_high'])}"
        return Cell(form(row[key]), interval if row[f"{prefix}se"] > 0 else "")

    return cell


def _in_units(value: float) -> str:
    """Scales differ, so a fixed number of decimals would round some values away."""
    digits = f"{value:z#.3g}" if abs(value) < 99.9 else f"{value:,.0f}"
    return digits.replace("-", "\N{MINUS SIGN}")


def _arrows(parameters: pd.DataFrame) -> pd.DataFrame:
    forms = {
        "=~": "{lhs} → {rhs}",
        "~": "{rhs} → {lhs}",
        "~~": "{lhs} ↔ {rhs}",
        "~1": "Intercept of {lhs}",
        ":=": "{lhs} := {rhs}",
    }
    return parameters.set_axis([forms[row["op"]].format_map(row) for row in parameters.to_dict("records")])


def _model_tables(fitted: Fitted) -> Iterator[tuple[str, Table]]:
    parameters = fitted.solution.parameters.assign(fiml=fitted.direct_estimates)
    columns = {
        "Standardised": _estimate("std_all", "std_", signed),
        "p": _number("p", lambda p: p_value(p).removeprefix("= ")),
    }
    note = "The p value tests the unstandardised estimate."
    if "fmi" in parameters:
        columns |= {"FIML": _number("fiml"), "FMI": _share("fmi")}
        note += " FIML uses no imputed values. FMI is the fraction of missing information."
    for name, heading, rows in (
        ("paths", "Path", "op == '~'"),
        ("loadings", "Loading", "op == '=~'"),
        ("covariances", "Correlation", "op == '~~' and lhs != rhs"),
    ):
        yield name, _table(_arrows(parameters.query(rows)), heading, columns, note)
    columns = {"Unstandardised": _estimate("est", "", _in_units)} | columns
    yield "defined", _table(_arrows(parameters.query("op == ':='")), "Definition", columns, note)
    named = [each for each in fitted.solution.model.written if each.label or each.op == INTERCEPT]
    labelled = _arrows(parameters.loc[list(map(str, named))])
    labelled.index = pd.Index(
        f"{words} ({each.label})" if each.label else words
        for words, each in zip(labelled.index, named, strict=True)
    )
    note = "Equalities hold for the unstandardised estimates, which are in the units of the ratings."
    yield "labelled", _table(labelled, "Parameter", dict(list(columns.items())[:2]), note)
    columns = {
        "Attributes": _number("attributes", str),
        "Composite reliability": _number("composite_reliability"),
        "Variance extracted": _number("variance_extracted"),
    }
    reliability = reliabilities(fitted.solution).set_index("factor")
    yield "reliability", _table(reliability, "Factor", columns)
    if survey := shortest_survey(fitted.solution):
        yield "survey", _survey_table(survey)


def _survey_table(survey: Survey) -> Table:
    rows = pd.concat(
        [
            pd.DataFrame(survey.questions).set_index("factor"),
            pd.DataFrame(survey.outcomes, [f"{row['outcome']} (outcome)" for row in survey.outcomes]),
        ]
    ).fillna({"attribute": NO_VALUE})
    columns = {
        "Ask": lambda row: Cell(row["attribute"]),
        f"All {survey.full_length}": _share("full_precision"),
        f"These {len({question.attribute for question in survey.questions})}": _share("survey_precision"),
        "Points lost": _number("loss", lambda loss: f"{100 * loss:z.0f}"),
    }
    note = (
        "The share of each factor's variance that the ratings recover, if the model holds for the new images."
    )
    return _table(rows, "Factor", columns, note)


def _exploration_tables(exploration: Exploration) -> Iterator[tuple[str, Table]]:
    analysis = exploration.analysis
    numbers = {factor: str(number) for number, factor in enumerate(analysis.loadings.columns, start=1)}
    sizes = analysis.loadings.abs().to_numpy()
    order = np.lexsort((-sizes.max(axis=1), sizes.argmax(axis=1)))

    def loading(factor: str) -> Callable[[Row], Cell]:
        return lambda row: Cell(
            signed(row[factor]), style="strong" if abs(row[factor]) >= MIN_LOADING else "faint"
        )

    columns = {number: loading(factor) for factor, number in numbers.items()} | {
        "Unique": _number("uniqueness")
    }
    loadings = analysis.loadings.assign(uniqueness=analysis.uniqueness).iloc[order]
    note = (
        f"Loadings on each factor, in bold from {MIN_LOADING:.2f}, and the variance unique to the attribute."
    )
    yield "efa", _table(loadings, "Attribute", columns, note)
    if len(numbers) > 1:
        columns = {number: _number(factor) for factor, number in numbers.items()}
        correlations = analysis.correlations.rename(index=numbers)
        yield (
            "efa_correlations",
            _table(correlations, "Factor", columns, "Correlations of the factors."),
        )


def _imputation_tables(checks: ImputationChecks) -> Iterator[tuple[str, Table]]:
    def moments(kind: str) -> Callable[[Row], Cell]:
        return lambda row: Cell(f"{row[f'{kind}_mean']:z.3g} ({row[f'{kind}_sd']:.2g})")

    columns = {
        "Observed": moments("observed"),
        "Imputed": moments("imputed"),
        "Off scale": _share("outside_range"),
        "FMI": _share("fmi"),
    }
    note = "Means (SD), the share imputed off the scale, and the fraction of missing information in the mean."
    yield (
        "distributions",
        _table(checks.distributions.set_index("attribute"), "Attribute", columns, note),
    )
    columns = {
        "Hidden": _number("hidden", str),
        "Error": _number("rmse"),
        "Error of the mean": _number("rmse_of_mean"),
        "In 95% interval": _share("coverage"),
    }
    note = f"Root mean squared errors in standard deviations, where at least {MIN_HIDDEN} values were hidden."
    recovery = checks.recovery[checks.recovery["hidden"] >= MIN_HIDDEN]
    yield (
        "recovery",
        _table(recovery.set_index("attribute"), "Attribute", columns, note),
    )


def _agreement_table(agreement: pd.DataFrame) -> Table:
    shown = agreement.head(MAX_AGREEMENT_ROWS)

    columns: dict[str, Callable[[Row], Cell]] = {}

    def correlation_in(name: str) -> Callable[[Row], Cell]:
        def cell(row: Row) -> Cell:
            found = {row[f"{side}_data_set"]: signed(row[f"{side}_r"]) for side in ("first", "second")}
            return Cell(found.get(name, ""), style="mark" * row["disagree"])

        return cell

    for name in pd.unique(shown[["first_data_set", "second_data_set"]].to_numpy().ravel()):
        columns[shorten(name, 30)] = correlation_in(name)
    columns["Differ"] = lambda row: Cell("yes" if row["disagree"] else "no")
    note = "Correlations of shared attributes within each data set, the most different first."
    named = shown.set_axis([f"{row['attribute']} ↔ {row['other']}" for row in shown.to_dict("records")])
    return _table(named, "Pair", columns, note)


def _routes_table(estimates: pd.DataFrame, failed: Mapping[str, str]) -> Table:
    paths = estimates.query("op == '~'")
    headings = {"pooled": "Pooled", "fiml": "FIML", "mean imputation": "Mean imputation"}
    columns = {headings.get(route, route): _number(route) for route in estimates.columns[3:]}
    note = "Standardised. A data set alone has only some of the attributes, so some difference is expected."
    note += "".join(f" No estimates from {route}: {status}." for route, status in failed.items())
    return _table(_arrows(paths if len(paths) else estimates), "Relation", columns, note)
