"""Analyses as jobs. Each takes a snapshot of its inputs, then turns those files into result files."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from django.db import transaction

from analysis.models import Analysis
from analysis.results.locking import lock_owners
from cogsite.errors import InputError
from cogsite.jobs.attempts import Attempt, Superseded
from cogsite.jobs.queues import GENERAL, JobKind
from studies import design
from studies.models import Project, Study
from studies.storage import files

Files = dict[str, bytes]
# It may also set the analysis's `sources`.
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
        analysis = Analysis(kind=self.name, **fields)
        lock_owners(analysis.project_id, analysis.study_id)
        analysis.save()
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
            with transaction.atomic():
                _lock(analysis)
                with attempt.finishing():
                    analysis.save(update_fields=["inputs", "sources", "results", "summary"])


def _lock(analysis: Analysis) -> None:
    """Its study's row and its own come before its job's, as in an erasure or a deletion."""
    try:
        if analysis.study_id:
            design.lock(analysis.study_id)
        Analysis.objects.select_for_update().values("pk").get(pk=analysis.pk)
    except (Study.DoesNotExist, Analysis.DoesNotExist):
        raise Superseded from None


def run_again(analysis: Analysis) -> Analysis:
    """A new report from the very same inputs, which keeps their date."""
    _check_repeatable(analysis)
    copied = ("project", "study", "title", "simulated", "parameters")
    with files.storing(analysis.project_id) as store:
        try:
            inputs = _write(store, _read(analysis.inputs))
        except FileNotFoundError:
            _check_repeatable(analysis)
            raise
        with transaction.atomic():
            lock_owners(analysis.project_id, analysis.study_id)
            # An erasure during the copying would not have known of the copy.
            sources = _check_repeatable(analysis).sources
            same = {name: getattr(analysis, name) for name in copied}
            return KINDS[analysis.kind].start(inputs=inputs, sources=sources, **same)


def _check_repeatable(analysis: Analysis) -> Analysis:
    """Returns its row as it is now."""
    current = Analysis.objects.filter(pk=analysis.pk).first()
    if not (current and current.inputs and current.inputs == analysis.inputs):
        raise InputError("This report has no stored inputs to run again.")
    return current


def _read(stored: dict[str, str]) -> Files:
    return {name: files.read(place) for name, place in stored.items()}


def _write(store: files.Store, contents: Files) -> dict[str, str]:
    return {name: store(content, Path(name).suffix) for name, content in contents.items()}
