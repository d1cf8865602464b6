"""The tables of an analysis, as CSV files."""

from collections.abc import Iterable, Iterator
from itertools import compress

import numpy as np
import pandas as pd

from analysis.fusion.stats.links import rated_together
from analysis.fusion.stats.results import Results, Stack
from analysis.fusion.stats.sem.measurement import factor_scores, reliabilities
from analysis.reports.csv_files import csv_bytes


def table_files(results: Results) -> dict[str, bytes]:
    simulated = results.stack.simulated
    files = {f"{stem}.csv": csv_bytes(table, simulated=simulated) for stem, table in _tables(results)}
    for name in files.keys() & {"parameters.csv", "fiml_parameters.csv", "other_estimates.csv"}:
        # Programs expect lavaan's operator as it is, and a bare =~ gives a spreadsheet nothing to run.
        files[name] = files[name].replace(b",'=~,", b",=~,")
    if results.exploration:
        analysis = results.exploration.analysis
        loadings = analysis.loadings.assign(uniqueness=analysis.uniqueness).rename_axis("attribute")
        files["loadings.csv"] = _matrix_bytes(loadings, simulated)
        files["factor_correlations.csv"] = _matrix_bytes(
            analysis.correlations.rename_axis("factor"), simulated
        )
    if results.fitted and results.fitted.solution.model.indicators:
        scores = factor_scores(results.fitted.solution, results.stack.table)
        files["factor_scores.csv"] = _scores_bytes(scores, simulated)
    if results.checks:
        files |= _completed_files(results.stack, results.checks.imputations.tables)
    return files


def _tables(results: Results) -> Iterator[tuple[str, pd.DataFrame]]:
    yield "correlations", _correlation_pairs(results)
    yield "dropped", pd.DataFrame(results.dropped.items(), columns=["attribute", "reason"])
    if results.exploration:
        yield "parallel_analysis", results.exploration.scree
    if results.agreement is not None:
        yield "shared_attributes", results.agreement
    if results.checks:
        yield "imputed_values", results.checks.distributions
        yield "hidden_values", results.checks.recovery
    if results.other_estimates is not None:
        yield "other_estimates", results.other_estimates
    if fitted := results.fitted:
        yield "parameters", fitted.solution.parameters
        if results.kind == "fuse" and fitted.direct:
            yield "fiml_parameters", fitted.direct.parameters
        if fitted.solution.model.indicators:
            yield "factor_reliability", reliabilities(fitted.solution)


def _correlation_pairs(results: Results) -> pd.DataFrame:
    names = results.correlation.columns
    used = results.stack.table[names]
    first, second = np.triu_indices(len(names), 1)
    together = rated_together(used.dropna() if results.kind == "efa" else used).to_numpy()[first, second]
    return pd.DataFrame(
        {
            "attribute": names[first],
            "other": names[second],
            "r": results.correlation.to_numpy()[first, second],
            "images": together,
            "never_together": together == 0,
        }
    )


def _matrix_bytes(matrix: pd.DataFrame, simulated: bool) -> bytes:
    """Real results carry no `simulated` column here, where any further column would pass for a factor."""
    if simulated:
        return csv_bytes(matrix.reset_index(), simulated=True)
    return matrix.to_csv(lineterminator="\r\n").encode()


def _scores_bytes(scores: pd.DataFrame, simulated: bool) -> bytes:
    known = scores.notna().to_numpy()
    rows = (",".join(["%.7g" if cell else "" for cell in row]) for row in known.tolist())
    pattern = _pattern({"image": list(scores.index)}, list(scores.columns), rows, simulated)
    return pattern % tuple(scores.to_numpy()[known].tolist())


def _completed_files(stack: Stack, completed: np.ndarray) -> dict[str, bytes]:
    """The files differ only in their gaps, so the rest is formatted once."""
    table = stack.table
    gaps, attributes = table.isna().to_numpy(), list(table.columns)
    holders = np.column_stack([table.index.isin(part.index) for part in stack.sources.values()])
    about = {
        "image": list(table.index),
        "data_set": [" + ".join(compress(stack.sources, row)) for row in holders.tolist()],
        "imputed": [" ".join(compress(attributes, row)) for row in gaps.tolist()],
    }
    rows = (",".join(map(repr, row)).replace("nan", "%.7g") for row in table.to_numpy().tolist())
    pattern = _pattern(about, attributes, rows, stack.simulated)
    return {
        f"completed_{number:02}.csv": pattern % tuple(copy[gaps].tolist())
        for number, copy in enumerate(completed, start=1)
    }


def _pattern(about: dict[str, list[str]], columns: list[str], rows: Iterable[str], simulated: bool) -> bytes:
    """A CSV for the % operator to put numbers into, which is many times faster than pandas is."""
    slot = "\0"
    layout = pd.DataFrame(about).replace(slot, "", regex=True)
    layout = layout.rename(columns=lambda name: f"{name}_" if name in columns else name).assign(
        **{slot: slot}
    )
    # Numbers need no quoting, so each row's are put into its slot after the CSV has been written.
    pieces = csv_bytes(layout, simulated=simulated).decode().replace("%", "%%").split(slot)
    fillings = [",".join(columns), *rows, ""]
    return "".join(piece + filling for piece, filling in zip(pieces, fillings, strict=True)).encode()
