"""Turn findings into flags, and flags and researchers' decisions into who counts. Nothing is deleted."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from django.db import transaction
from django.db.models import QuerySet

from cogsite.errors import InputError
from cogsite.jobs.attempts import Attempt
from cogsite.jobs.models import Job
from cogsite.jobs.queues import JobKind
from studies import design
from studies.blocks import TYPES
from studies.models import Flag, Participant, Study
from studies.participation import places
from studies.quality import rules
from studies.quality.settings import EXCLUDE, OFF, Finding, all_rules

COMPARE_RATERS = JobKind("compare_raters")
RATER_RULES = [rule.key for rule in all_rules() if rule.compares]


def review_finisher(answers: rules.Answers) -> None:
    """The caller holds the study's lock."""
    participant, study = answers.participant, answers.participant.study
    flags = Flag.objects.bulk_create(
        _flags(study, participant.pk, rules.findings(answers, study.rules_in_force))
    )
    if flags or not participant.holds_place:
        settle(participant)
    if participant.kind in (Participant.Kind.REAL, Participant.Kind.SIMULATED):
        compare_again(study, participant.kind)


def compare_again(study: Study, kind: str) -> None:
    """Have a study's raters compared once this transaction has committed. The caller holds its lock."""
    if any(rule.compares for block in study.ordered_blocks for rule in TYPES[block.kind].rules):
        # The lock keeps a waiting job from starting, and so from reading, before that commit.
        newest = _comparisons(study, kind).select_for_update().order_by("pk").last()
        if not newest or newest.state != Job.State.QUEUED:
            COMPARE_RATERS.enqueue(study.job_subject, kind, study=study.pk)


@transaction.atomic
def override(participant: Participant, *, use: str, reason: str, by: str) -> None:
    """Include or exclude someone whatever the rules say, or hand them back to the rules."""
    study = design.lock_for(participant)
    if participant.state != Participant.State.FINISHED or participant.kind == Participant.Kind.TEST:
        raise InputError("Only the answers of someone who finished, and was no test, can be used.")
    if participant.use == Participant.Use.BY_RULES:
        participant.earned_place = participant.holds_place
    elif not participant.earned_place:
        places.release(participant)
    participant.use = use
    participant.save(update_fields=["use", "earned_place"])
    settle(participant)
    design.record(study, f"{participant}: {participant.get_use_display().lower()}. Reason: {reason}", by)
    places.follow_target(study)


@COMPARE_RATERS.handler
def compare_raters(attempt: Attempt) -> None:
    """These rules depend on everyone's answers, so all raters are judged afresh when more have finished."""
    study = Study.objects.get(pk=attempt.job.parameters["study"])
    kind = attempt.job.label
    found = defaultdict(list)
    for rater, finding in _rater_findings(study, kind):
        found[rater].append(finding)
    with transaction.atomic():
        study = design.lock(study)
        with attempt.finishing():
            # Another worker may have overtaken this one, with more raters.
            if not _comparisons(study, kind).filter(pk__gt=attempt.job.pk, state=Job.State.DONE).exists():
                _replace_verdicts(study, kind, found)


def _comparisons(study: Study, kind: str) -> QuerySet[Job]:
    return Job.objects.filter(subject=study.job_subject, kind=COMPARE_RATERS.name, label=kind)


def _replace_verdicts(study: Study, kind: str, found: dict[int, list[Finding]]) -> None:
    finished = study.participants.filter(kind=kind, state=Participant.State.FINISHED)
    earlier = Flag.objects.filter(participant__in=finished, rule__in=RATER_RULES)
    was_excluded = set(earlier.filter(excludes=True).values_list("participant", flat=True))
    earlier.delete()
    still_here = finished.filter(pk__in=found).values_list("pk", flat=True)
    flags = Flag.objects.bulk_create(flag for key in still_here for flag in _flags(study, key, found[key]))
    is_excluded = {flag.participant_id for flag in flags if flag.excludes}
    for participant in finished.filter(pk__in=was_excluded ^ is_excluded):
        settle(participant)
    places.follow_target(study)


def _rater_findings(study: Study, kind: str) -> Iterator[tuple[int, Finding]]:
    alike = defaultdict(list)
    for block in study.blocks.all():
        alike[TYPES[block.kind]].append(block)
    for type_, blocks in alike.items():
        yield from type_.compared_findings(blocks, kind, study.rules_in_force)


def _flags(study: Study, participant_id: int, findings: Iterable[Finding]) -> list[Flag]:
    chosen = study.rules_in_force
    return [
        Flag(
            participant_id=participant_id,
            rule=finding.rule,
            reason=finding.reason,
            excludes=finding.firm and chosen[finding.rule] == EXCLUDE,
        )
        for finding in findings
        if chosen[finding.rule] != OFF
    ]


def settle(participant: Participant) -> None:
    """Exclude someone or not, by their flags and any override. The caller holds the study's lock."""
    by_rules = participant.use == Participant.Use.BY_RULES
    participant.excluded = participant.use == Participant.Use.EXCLUDE or (
        by_rules and participant.flags.filter(excludes=True).exists()
    )
    participant.save(update_fields=["excluded"])
    if participant.excluded or participant.kind == Participant.Kind.TEST:
        places.release(participant)
    elif not by_rules or participant.kind != Participant.Kind.REAL:
        # Real participants whom the rules include get their places from `places.follow_target`.
        places.grant(participant)
