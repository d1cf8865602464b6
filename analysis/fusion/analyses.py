"""From data sets to result files, by name. The admin and the command both call these.

Data that cannot be analysed raise InputError. A model that fails does not: the files are delivered
without its estimates, and `status` and `explanation` in summary.json say why.
"""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace

import pandas as pd
from threadpoolctl import threadpool_limits

from analysis.fusion.cautions import cautions
from analysis.fusion.data_sets import DataSet
from analysis.fusion.matching import Match, complete_mapping, mapping_table
from analysis.fusion.result_files import table_files
from analysis.fusion.stacking import stack_data_sets
from analysis.fusion.steps import Progress, run_efa, run_fusion, run_sem
from analysis.fusion.summaries import summarise
from analysis.reports.csv_files import csv_bytes
from analysis.reports.figures import font_warnings
from analysis.reports.perception.charts import perception_charts
from analysis.reports.perception.page import perception_page
from analysis.stats.perception.model_text import ModelError, attributes_as_written, name_key
from analysis.stats.perception.results import Results, Settings
from studies.image_names import MATCHES_FILE

DEFAULTS = Settings()


def analyse_efa(
    data_set: DataSet,
    *,
    title: str,
    mapping: Sequence[Match] = (),
    settings: Settings = DEFAULTS,
    seed: int = 0,
) -> dict[str, bytes]:
    with _one_thread():
        return _files(run_efa(stack_data_sets([data_set], mapping), settings, seed), title)


def analyse_sem(
    data_set: DataSet, *, model: str, title: str, mapping: Sequence[Match] = (), settings: Settings = DEFAULTS
) -> dict[str, bytes]:
    stack = stack_data_sets([data_set], _spelled_as_in(model, complete_mapping([data_set], mapping)))
    with _one_thread():
        return _files(run_sem(stack, model, settings), title)


def fuse(
    data_sets: Sequence[DataSet],
    *,
    title: str,
    mapping: Sequence[Match] = (),
    model: str | None = None,
    settings: Settings = DEFAULTS,
    seed: int = 0,
    progress: Progress = lambda done, step: None,
) -> dict[str, bytes]:
    """Without `model`, one is proposed."""
    mapping = _spelled_as_in(model or "", complete_mapping(data_sets, mapping))
    stack = stack_data_sets(data_sets, mapping, settings)
    with _one_thread():
        results = run_fusion(stack, model, settings, seed, progress)
        progress(0.7, "Writing the report")
        files = _files(results, title, mapping)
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


def _files(results: Results, title: str, mapping: Sequence[Match] = ()) -> dict[str, bytes]:
    stack, charts = results.stack, perception_charts(results)
    warnings = cautions(results) + font_warnings([*stack.table.columns, *stack.sources])
    files = {"report.html": perception_page(results, charts, title=title, warnings=warnings)} | table_files(
        results
    )
    for stem, chart in charts.items():
        files |= {f"{stem}.{extension}": content for extension, content in chart.files.items()}
    if mapping:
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
    summary = summarise(results, title=title, warnings=warnings, files=sorted(files))
    return files | {"summary.json": _json_bytes(summary)}


def _json_bytes(content: object) -> bytes:
    return json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False).encode() + b"\n"
