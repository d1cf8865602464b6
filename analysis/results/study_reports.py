"""A study's reports: what `cogsite export` and then `cogsite analyse` give, with pictures."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils.module_loading import import_string

from analysis.models import Analysis
from analysis.results.jobs import AnalysisKind, Files
from analysis.results.locking import lock_owners
from analysis.results.marked_visits import marked_visits
from analysis.results.sources import Source, people_of, sources_of, to_stored, with_status
from cogsite.errors import InputError
from cogsite.jobs.models import Job
from cogsite.jobs.queues import requeue
from studies.blocks import TYPES
from studies.exports.answers import Selection
from studies.exports.table import Table
from studies.models import Block, Participant, Stimulus, Study
from studies.participation import erasure
from studies.storage import files

MAX_THUMBNAILS = 1000


@dataclass(frozen=True)
class BlockData:
    """What the function that a kind of block names as its report is given."""

    # The block's export as it was when the report was first asked for, and its file name.
    table: bytes
    name: str
    title: str
    block: Block
    selection: Selection

    def most_shown(self) -> QuerySet[Stimulus]:
        slots = self.block.slots.filter(pool=self.selection.kind, run=0).order_by("-assigned", "pk")
        keys = islice(chain.from_iterable(slots.values_list("stimuli", flat=True)), MAX_THUMBNAILS)
        return Stimulus.objects.filter(pk__in=list(keys))


@transaction.atomic
def start_study_reports(*, study: Study, simulated: bool, only: Block | None = None) -> list[Analysis]:
    """One report for each block whose kind has one, since blocks ask different questions."""
    lock_owners(study.project_id, study.pk)
    selection = Selection(study, simulated)
    finished = selection.participants().filter(state=Participant.State.FINISHED)
    if not finished.exists():
        raise InputError(f"No {selection.kind} participant has finished this study yet.")
    if not finished.included().exists():
        raise InputError(
            "Everyone who finished is excluded or surplus. Their pages say why, and can include them."
        )
    blocks = list(study.blocks.filter(kind__in=KIND_OF_BLOCK))
    return [
        KIND_OF_BLOCK[block.kind].start(
            project=study.project,
            study=study,
            simulated=simulated,
            title=study.name if len(blocks) == 1 else f"{study.name}, block {block.position}: {block.title}",
            parameters={"block": block.pk},
        )
        for block in blocks
        if only in (None, block)
    ]


def report_on_current_data(analysis: Analysis) -> Analysis:
    block, selection = _selection(analysis)
    (started,) = start_study_reports(study=selection.study, simulated=selection.simulated, only=block)
    return started


def _selection(analysis: Analysis) -> tuple[Block, Selection]:
    block = Block.objects.filter(study=analysis.study, pk=analysis.parameters["block"]).first()
    if block is None:
        raise InputError("The block that this report is about was removed from the study.")
    return block, Selection(block.study, analysis.simulated, block=block)


def _gather(build: Callable[[Selection], Table], analysis: Analysis) -> Files:
    selection = _selection(analysis)[1]
    people = people_of(selection)
    source, table = Source.of(selection, people), build(selection)
    by_code, answered = {person.code: person for person in people}, set()

    def rows() -> Iterator[list[Any]]:
        # Whoever enrols meanwhile is left out, so that the source knows of everyone whom the table names.
        for code, *cells in table.rows():
            if code in by_code:
                answered.add(by_code[code].pk)
                yield [code, *cells]

    content = b"".join(replace(table, rows=rows).csv())
    source.excluded = with_status(people, "excluded")
    source.tests = marked_visits(selection)
    source.others = sorted(answered.difference(source.included, source.excluded))
    analysis.sources = to_stored(source)
    return {table.name: content}


def _compute(function: str, analysis: Analysis, inputs: Files, report: Callable[[float], None]) -> Files:
    ((name, table),) = inputs.items()
    return import_string(function)(BlockData(table, name, analysis.title, *_selection(analysis)))


@erasure.step
def forget(participant: Participant) -> None:
    """Tables of answers that name the participant go. Results name nobody, and stay."""
    analyses = list(participant.study.analyses.defer("summary").select_for_update())
    # One that is being made may have read the participant's answers already. One that waits, or could be
    # retried, is locked, so that it cannot start and read them before this commits.
    jobs = Job.objects.filter(subject__in=[each.job_subject for each in analyses if not each.results])
    requeue(jobs.filter(pk__in=[job.pk for job in jobs.select_for_update().order_by("pk") if job.unfinished]))
    changed = [analysis for analysis in analyses if _remove(participant, analysis)]
    Analysis.objects.bulk_update(changed, ["inputs", "repeatable", "sources"])


def _remove(participant: Participant, analysis: Analysis) -> bool:
    """Whether the analysis has changed. It is not saved."""
    before = analysis.inputs, analysis.sources
    for source in sources_of(analysis):
        tests = [visit for visit in source.tests if visit.code != participant.code]
        if tests != source.tests:
            source.tests = tests
            analysis.sources = to_stored(source)
        if analysis.inputs and source.names(participant):
            files.delete_on_commit(analysis.inputs.values())
            analysis.inputs = {}
            if analysis.results:
                analysis.repeatable = False
            else:
                # A repeat that has no results yet takes the study's data as they are when it runs.
                analysis.sources = []
    return (analysis.inputs, analysis.sources) != before


KIND_OF_BLOCK = {
    kind: AnalysisKind(
        report.name, report.label, partial(_compute, report.function), gather=partial(_gather, type_.table)
    )
    for kind, type_ in TYPES.items()
    if (report := type_.report)
}
