"""From data sets to result files, by name. The admin and the command both call these.

Data that cannot be analysed raise InputError. A model that fails does not: the files are delivered
without its estimates, and `status` and `explanation` in summary.json say why.
"""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

from analysis.datasets.attribute_table import AttributeTable
from analysis.fusion.comparison import compare
from analysis.fusion.matching import Match, complete_mapping, mapping_table
from analysis.fusion.renames import Summary
from analysis.fusion.report.cautions import cautions
from analysis.fusion.report.changes import changes_table
from analysis.fusion.report.charts import fusion_charts
from analysis.fusion.report.page import fusion_page
from analysis.fusion.report.result_files import table_files
from analysis.fusion.report.summaries import summarise
from analysis.fusion.stacking import stack_data_sets
from analysis.fusion.stats.results import Results, Settings
from analysis.fusion.stats.syntax.model_text import ModelError, attributes_as_written, name_key
from analysis.fusion.steps import Progress, run_efa, run_fusion, run_sem
from analysis.reports.csv_files import csv_bytes
from analysis.reports.figures import font_warnings
from studies.stimuli.names import MATCHES_FILE

DEFAULTS = Settings()

Account = dict[str, Any]
"""How a table was read, as a report keeps it."""


def analyse_efa(
    data_set: AttributeTable,
    *,
    title: str,
    mapping: Sequence[Match] = (),
    map_account: Account | None = None,
    settings: Settings = DEFAULTS,
    seed: int = 0,
) -> dict[str, bytes]:
    with _one_thread():
        return _files(
            run_efa(stack_data_sets([data_set], mapping), settings, seed),
            title,
            _accounts([data_set], map_account),
        )


def analyse_sem(
    data_set: AttributeTable,
    *,
    model: str,
    title: str,
    mapping: Sequence[Match] = (),
    map_account: Account | None = None,
    settings: Settings = DEFAULTS,
    earlier: Summary | None = None,
) -> dict[str, bytes]:
    mapping = _spelled_as_in(model, complete_mapping([data_set], mapping))
    stack = stack_data_sets([data_set], mapping)
    with _one_thread():
        return _files(
            run_sem(stack, model, settings), title, _accounts([data_set], map_account), mapping, earlier
        )


def fuse(
    data_sets: Sequence[AttributeTable],
    *,
    title: str,
    mapping: Sequence[Match] = (),
    map_account: Account | None = None,
    model: str | None = None,
    settings: Settings = DEFAULTS,
    seed: int = 0,
    earlier: Summary | None = None,
    progress: Progress = lambda done, step: None,
) -> dict[str, bytes]:
    """Without `model`, one is proposed. The report says what has changed since the `earlier` result."""
    mapping = _spelled_as_in(model or "", complete_mapping(data_sets, mapping))
    stack = stack_data_sets(data_sets, mapping, settings)
    with _one_thread():
        results = run_fusion(stack, model, settings, seed, progress)
        progress(0.7, "Writing the report")
        files = _files(results, title, _accounts(data_sets, map_account), mapping, earlier)
    progress(1.0, "Done")
    return files


def _one_thread() -> threadpool_limits:
    """On matrices this small, more threads only wait for each other."""
    return threadpool_limits(1)


def _spelled_as_in(model: str, mapping: list[Match]) -> list[Match]:
    """Results then use the model's names, whatever capitals the table's header has."""
    spellings = {}
    with suppress(ModelError):
        spellings = {name_key(name): name for name in attributes_as_written(model)}
    return [
        replace(match, attribute=spellings.get(name_key(match.attribute), match.attribute))
        for match in mapping
    ]


def _accounts(data_sets: Sequence[AttributeTable], map_account: Account | None) -> list[Account]:
    return [account for account in (*(each.account for each in data_sets), map_account) if account]


def _files(
    results: Results,
    title: str,
    accounts: list[Account],
    mapping: Sequence[Match] = (),
    earlier: Summary | None = None,
) -> dict[str, bytes]:
    stack, charts = results.stack, fusion_charts(results)
    warnings = cautions(results) + font_warnings([*stack.table.columns, *stack.sources])
    summary = summarise(results, title=title, warnings=warnings)
    changes = compare(earlier, summary | {"mapping": list(map(asdict, mapping))}) if earlier else None
    page = fusion_page(results, charts, title=title, warnings=warnings, accounts=accounts, changes=changes)
    files = {"report.html": page} | table_files(results)
    if changes:
        files["changes.csv"] = csv_bytes(changes_table(changes), simulated=changes["simulated"])
    for stem, chart in charts.items():
        files |= {f"{stem}.{extension}": content for extension, content in chart.files.items()}
    if results.kind == "fuse":
        files["mapping.csv"] = csv_bytes(mapping_table(mapping), simulated=stack.simulated)
    if stack.image_matches.rows:
        files[MATCHES_FILE] = csv_bytes(
            pd.DataFrame(stack.image_matches.columns()), simulated=stack.simulated
        )
    if results.attempt and results.attempt.text:
        files["model.txt"] = results.attempt.text.encode()
    if results.attempt and results.fitted:
        marks = {"fixed_at_zero": results.attempt.zeroed, "simulated": stack.simulated}
        files["fit.json"] = _json_bytes(asdict(results.fitted.indices) | marks)
    summary |= {"files": sorted(files), "tables": accounts, "changes": changes}
    return files | {"summary.json": _json_bytes(summary)}


def _json_bytes(content: object) -> bytes:
    return json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False).encode() + b"\n"
