"""Analyses as jobs. Each takes a snapshot of its inputs, then turns those files into result files."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from django.db import transaction

from analysis.models import Analysis
from cogsite.errors import InputError
from cogsite.jobs.attempts import Attempt
from cogsite.jobs.queues import GENERAL, JobKind
from studies import files
from studies.models import Project

Files = dict[str, bytes]
Gather = Callable[[Analysis], Files]
# Its results include report.html and summary.json. It is given a function to report progress to.
Compute = Callable[[Analysis, Files, Callable[[float], None]], Files]

KINDS: dict[str, "AnalysisKind"] = {}


class AnalysisKind:
    def __init__(
        self,
        name: str,
        label: str,
        compute: Compute,
        *,
        gather: Gather | None = None,
        queue: str = GENERAL,
        predicted: bool = False,
    ) -> None:
        """A kind without `gather` is given its inputs by `start_with`. `predicted` marks a model's output."""
        self.name, self.label, self.gather, self.compute = name, label, gather, compute
        self.predicted = predicted
        self._job = JobKind(f"analyse_{name}", queue)
        self._job.handler(self._run)
        KINDS[name] = self

    @transaction.atomic
    def start(self, **fields: Any) -> Analysis:
        analysis = Analysis.objects.create(kind=self.name, **fields)
        analysis.job = self._job.enqueue(analysis.job_subject, analysis=analysis.pk)
        analysis.save(update_fields=["job"])
        return analysis

    def start_with(self, inputs: Files, *, project: Project, **fields: Any) -> Analysis:
        """The inputs are stored at once, so that deleting their source cannot reach a waiting analysis."""
        with files.storing(project.pk) as store:
            return self.start(project=project, inputs=_write(store, inputs), **fields)

    def _run(self, attempt: Attempt) -> None:
        analysis = Analysis.objects.get(pk=attempt.job.parameters["analysis"])
        inputs = self.gather(analysis) if self.gather and not analysis.inputs else _read(analysis.inputs)
        results = self.compute(analysis, inputs, attempt.report)
        with files.storing(analysis.project_id) as store:
            analysis.inputs = analysis.inputs or _write(store, inputs)
            analysis.results = _write(store, results)
            analysis.summary = json.loads(results["summary.json"])
            with attempt.finishing():
                analysis.save(update_fields=["inputs", "results", "summary"])


def run_again(analysis: Analysis) -> Analysis:
    """A new report from the very same inputs."""
    if not analysis.inputs:
        raise InputError("This report has no stored inputs to run again.")
    same = {
        name: getattr(analysis, name) for name in ("project", "study", "title", "simulated", "parameters")
    }
    return KINDS[analysis.kind].start_with(_read(analysis.inputs), **same)


def write_results(analysis: Analysis, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in _read(analysis.results).items():
        (folder / name).write_bytes(content)


def _read(stored: dict[str, str]) -> Files:
    return {name: files.read(place) for name, place in stored.items()}


def _write(store: files.Store, contents: Files) -> dict[str, str]:
    return {name: store(content, Path(name).suffix) for name, content in contents.items()}
