"""What the reports on predicting from pixels and from attributes share."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from analysis.prediction.evaluation import RESAMPLES, Evaluation
from analysis.prediction.report.charts import roc_chart, scatter_chart
from analysis.prediction.targets import Target
from analysis.reports.figures import Chart, font_warnings
from analysis.reports.pages import embedded, software_in_words
from analysis.reports.tables import Cell, Table, estimate_cell
from cogsite.common.wording import counted

MAX_TARGETS_SHOWN = 8


@dataclass(frozen=True)
class Performance:
    evaluation: Evaluation
    labels: Mapping[str, str]
    """By method."""
    featured: str
    """The method whose figures lead the report."""
    simulated: bool

    @property
    def shown(self) -> list[Target]:
        return self.evaluation.targets[:MAX_TARGETS_SHOWN]

    def tables(self) -> dict[str, pd.DataFrame]:
        evaluation = self.evaluation
        held_out = pd.concat(
            evaluation.held_out(target, method).assign(target=target.name, method=method)
            for target in evaluation.targets
            for method in evaluation.scores
        ).rename(columns={"rating": "simulated_rating" if self.simulated else "human_rating"})
        return {"performance": evaluation.performance, "held_out": held_out.reset_index(drop=True)}

    def charts(self) -> dict[str, Chart]:
        charts = {}
        for number, target in enumerate(self.shown, start=1):
            tables = {
                label: self.evaluation.held_out(target, method) for method, label in self.labels.items()
            }
            charts[f"scatter_{number}"] = scatter_chart(
                tables[self.labels[self.featured]],
                target=target.name,
                classify=target.classify,
                simulated=self.simulated,
            )
            charts[f"roc_{number}"] = roc_chart(tables, threshold=target.threshold, simulated=self.simulated)
        return charts

    def warnings(self) -> list[str]:
        warnings = font_warnings([*self.evaluation.ratings.columns, *self.labels.values()])
        for target in self.evaluation.targets:
            if not self._row(target, self.featured, "spearman")["ci_low"] > 0:
                warnings.append(f"The predictions of “{target.name}” are not clearly better than chance.")
        return warnings

    def summary(self) -> dict[str, Any]:
        def value(target: Target, statistic: str) -> float | None:
            found = float(self._row(target, self.featured, statistic)["value"])
            return None if math.isnan(found) else found

        targets = [
            {"name": each.name, "spearman": value(each, "spearman"), "auc": value(each, "auc")}
            for each in self.evaluation.targets
        ]
        return {"method": self.featured, "images": len(self.evaluation.ratings), "targets": targets}

    def context(self, charts: Mapping[str, Chart], ceilings: pd.DataFrame | None = None) -> dict[str, Any]:
        """What reports/prediction/performance.html needs."""
        evaluation = self.evaluation
        ceiling = {} if ceilings is None else {name: estimate_cell(*row) for name, row in ceilings.iterrows()}
        targets: list[dict[str, Any]] = [
            {
                "name": target.name,
                "spearman": self._cell(target, self.featured, "spearman"),
                "auc": self._cell(target, self.featured, "auc"),
                "ceiling": ceiling.get(target.name),
            }
            for target in evaluation.targets
        ]
        for number, target in enumerate(self.shown, start=1):
            targets[number - 1] |= {
                "scatter": embedded(charts[f"scatter_{number}"]),
                "roc": embedded(charts[f"roc_{number}"]),
                "methods": self._methods_table(target) if len(self.labels) > 1 else None,
            }
        folds = counted(len(set(evaluation.folds)), "fold")
        groups = counted(len(set(evaluation.groups)), "group")
        return {
            "sample": [counted(len(evaluation.ratings), "image"), groups, folds, self.labels[self.featured]],
            "targets": targets[:MAX_TARGETS_SHOWN],
            "all_targets": _targets_table(targets) if len(targets) > MAX_TARGETS_SHOWN else None,
            "folds": folds,
            "resamples": f"{RESAMPLES:,}",
            "seed": str(evaluation.seed),
            "software": software_in_words(),
            "simulated": self.simulated,
        }

    def _methods_table(self, target: Target) -> Table:
        first = next(iter(self.labels))
        rows = []
        for method, label in self.labels.items():
            gap = self._row(target, method, "spearman")[["difference", "difference_low", "difference_high"]]
            cells = [self._cell(target, method, statistic) for statistic in ("spearman", "auc")]
            rows.append((label, [*cells, Cell("") if method == first else estimate_cell(*gap)]))
        note = "The difference is in Spearman’s correlation, from the first row, on the same folds."
        return Table(["Method", "Spearman", "AUC", "Difference"], rows, note)

    def _row(self, target: Target, method: str, statistic: str) -> pd.Series:
        table = self.evaluation.performance
        rows = table[(table["target"] == target.name) & (table["method"] == method)]
        return rows[rows["statistic"] == statistic].iloc[0]

    def _cell(self, target: Target, method: str, statistic: str) -> Cell:
        return estimate_cell(*self._row(target, method, statistic)[["value", "ci_low", "ci_high"]])


def _targets_table(targets: list[dict[str, Any]]) -> Table:
    rows = [
        (each["name"], [each["spearman"], each["auc"], each["ceiling"] or estimate_cell(math.nan)])
        for each in targets
    ]
    note = f"The first {MAX_TARGETS_SHOWN} targets have charts below."
    return Table(["Target", "Spearman", "AUC", "Noise ceiling"], rows, note)
