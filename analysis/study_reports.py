"""A study's reports: what `cogsite export` and then `cogsite analyse` give, with pictures."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from itertools import chain, islice

from django.db import transaction
from django.db.models import QuerySet

from analysis.analyses import AnalysisKind, Files
from analysis.models import Analysis
from cogsite.errors import InputError
from cogsite.jobs.models import Job
from cogsite.jobs.queues import requeue
from studies import erasure, files
from studies.blocks import RANKING, RATING
from studies.exports.answers import Selection
from studies.exports.rankings import responses_table
from studies.exports.ratings import ratings_table
from studies.exports.table import Table
from studies.models import Block, Participant, Stimulus, Study

MAX_THUMBNAILS = 1000


@transaction.atomic
def start_study_reports(*, study: Study, simulated: bool) -> list[Analysis]:
    """One report for each ranking or rating block, since blocks ask different questions."""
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
    ]


def _selection(analysis: Analysis) -> tuple[Block, Selection]:
    block = Block.objects.filter(study=analysis.study, pk=analysis.parameters["block"]).first()
    if block is None:
        raise InputError("The block that this report is about was removed from the study.")
    return block, Selection(block.study, analysis.simulated, block=block)


def _gather(build: Callable[[Selection], Table], analysis: Analysis) -> Files:
    table = build(_selection(analysis)[1])
    return {table.name: b"".join(table.csv())}


def _rankings(analysis: Analysis, inputs: Files, report: Callable[[float], None]) -> Files:
    from analysis.rankings import analyse_rankings

    ((name, data),) = inputs.items()
    block, selection = _selection(analysis)
    thumbnails: dict[str, dict[str, bytes]] = defaultdict(dict)
    for stimulus in _shown(block, selection).select_related("set"):
        thumbnails[str(stimulus.set)][stimulus.condition] = files.read(stimulus.thumbnail.name)
    settings = RANKING.settings(block)
    labels = (settings["first_label"], settings["last_label"])
    return analyse_rankings(data, name=name, title=analysis.title, rank_labels=labels, thumbnails=thumbnails)


def _ratings(analysis: Analysis, inputs: Files, report: Callable[[float], None]) -> Files:
    from analysis.ratings import analyse_ratings

    ((name, data),) = inputs.items()
    thumbnails = {each.name: files.read(each.thumbnail.name) for each in _shown(*_selection(analysis))}
    return analyse_ratings(data, name=name, title=analysis.title, thumbnails=thumbnails)


def _shown(block: Block, selection: Selection) -> QuerySet[Stimulus]:
    slots = block.slots.filter(pool=selection.kind, run=0).order_by("-assigned", "pk")
    keys = islice(chain.from_iterable(slots.values_list("stimuli", flat=True)), MAX_THUMBNAILS)
    return Stimulus.objects.filter(pk__in=list(keys))


@erasure.step
def forget(participant: Participant) -> None:
    """Remove the stored tables that name a participant. What is left of a report cannot be run again."""
    for analysis in participant.study.analyses.select_for_update():
        # One that is being made may have read the participant's answers already. One that waits is locked,
        # so that it cannot start and read them before this commits.
        requeue(analysis.jobs.filter(state__in=Job.UNFINISHED))
        naming = {
            name: stored
            for name, stored in analysis.files.items()
            if name.endswith((".csv", ".html", ".json")) and participant.code.encode() in files.read(stored)
        }
        if naming:
            files.delete_on_commit(naming.values())
            analysis.inputs, analysis.repeatable = {}, False
            analysis.results = {
                name: stored for name, stored in analysis.results.items() if name not in naming
            }
            analysis.save()


KIND_OF_BLOCK = {
    RANKING.kind: AnalysisKind("rankings", "Rankings", _rankings, gather=partial(_gather, responses_table)),
    RATING.kind: AnalysisKind("ratings", "Ratings", _ratings, gather=partial(_gather, ratings_table)),
}
