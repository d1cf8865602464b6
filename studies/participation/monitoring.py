"""How a study is going."""

from collections import Counter
from dataclasses import dataclass
from decimal import Decimal

from django.db import transaction
from django.db.models import Count, F, Max, Min, QuerySet

from studies import design
from studies.blocks import TYPES
from studies.models import Block, Flag, Participant, Response, Study
from studies.quality.settings import rule_names

RECENT = 8
TIMED = 1000
MAX_INCIDENTS = 1000


@dataclass(frozen=True)
class Coverage:
    block: Block
    least: int
    most: int

    @property
    def noun(self) -> str:
        return TYPES[self.block.kind].slot_noun


@dataclass(frozen=True)
class Summary:
    statuses: Counter[str]
    departures: dict[str, int]
    answers: int
    coverage: list[Coverage]
    # The lower quartile, median and upper quartile of the newest finishers' times.
    minutes: list[float]
    hourly_pay: Decimal | None
    # Each rule's key and name, and how many it flagged.
    flags: list[tuple[str, str, int]]
    recent: QuerySet[Participant]

    @property
    def enrolled(self) -> int:
        return self.statuses.total()

    @property
    def funnel(self) -> list[tuple[str, int]]:
        """How many came at least as far as each stage."""
        counts = self.statuses
        asked = self.enrolled + self.departures.get("no_consent", 0)
        return [
            ("Arrived", asked + self.departures.get("incompatible_device", 0)),
            ("Had a suitable device", asked),
            ("Consented", self.enrolled),
            ("Not screened out", self.enrolled - counts["screened_out"]),
            ("Finished", counts["complete"] + counts["excluded"] + counts["surplus"]),
            ("Usable", counts["complete"]),
        ]


@transaction.atomic
def count_departure(study: Study, outcome: str) -> None:
    design.lock(study)
    study.departures.get_or_create(outcome=outcome)
    study.departures.filter(outcome=outcome).update(count=F("count") + 1)


@transaction.atomic
def note_incident(participant: Participant, *, kind: str, trial_number: int) -> None:
    design.lock_for(participant)
    if participant.incidents.count() < MAX_INCIDENTS:
        participant.incidents.create(kind=kind, trial_number=trial_number)


def platform_previews(study: Study) -> QuerySet[Participant]:
    """Those who came from a platform with IDs that look like its preview's."""
    return study.participants.filter(kind=Participant.Kind.PREVIEW).exclude(platform=Participant.ANONYMOUS)


def summarise(study: Study, kind: str) -> Summary:
    people = study.participants.filter(kind=kind)
    statuses: Counter[str] = Counter()
    for *fields, count in people.values_list(*Participant.STATUS_FIELDS).annotate(Count("pk")):
        statuses[Participant.status_of(*fields)] += count
    tasks = study.blocks.exclude(collection=None)
    covered = tasks.filter(slots__pool=kind).annotate(
        least=Min("slots__assigned"), most=Max("slots__assigned")
    )
    times = people.exclude(finished_at=None).order_by("-pk").values_list("enrolled_at", "finished_at")[:TIMED]
    minutes = sorted((end - start).total_seconds() / 60 for start, end in times if end)
    quartiles = [minutes[len(minutes) * quarter // 4] for quarter in (1, 2, 3)] if minutes else []
    flagged = Flag.objects.filter(participant__in=people).values_list("rule")
    return Summary(
        statuses=statuses,
        departures=dict(study.departures.values_list("outcome", "count"))
        if kind == Participant.Kind.REAL
        else {},
        answers=Response.objects.filter(trial__participant__in=people, trial__block__in=tasks).count(),
        coverage=[Coverage(block, block.least, block.most) for block in covered.order_by("position")],
        minutes=quartiles,
        hourly_pay=study.reward * 60 / Decimal(quartiles[1])
        if study.reward and quartiles and quartiles[1]
        else None,
        flags=[
            (rule, rule_names()[rule], count)
            for rule, count in flagged.annotate(Count("participant", distinct=True))
        ],
        recent=people.order_by("-pk")[:RECENT],
    )
