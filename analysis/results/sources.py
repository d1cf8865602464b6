"""Whose answers a result rests on. Comparing that with the study tells what has changed, by whatever way."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple, Self

import msgspec
from django.utils import dateformat, timezone

from analysis.models import Analysis, Dataset
from analysis.results.marked_visits import MarkedVisit, marked_visits
from cogsite.common.wording import counted, listed
from studies.exports.answers import Selection
from studies.models import Block, Participant, Study

Result = Analysis | Dataset


class Person(NamedTuple):
    pk: int
    code: str
    status: str


def people_of(selection: Selection) -> list[Person]:
    rows = selection.participants().values_list("pk", "code", *Participant.STATUS_FIELDS)
    return [Person(pk, code, Participant.status_of(*state)) for pk, code, *state in rows]


class Source(msgspec.Struct, omit_defaults=True):
    """One block of a study at one moment. Participants are row ids, which say nothing once a row is gone."""

    study: int
    block: int | None
    simulated: bool
    taken_at: datetime
    included: list[int]
    # The name of the data set through which the answers came, as means.
    data_set: str = ""
    # Only a report on single answers has these: whom it also shows put back, who else is in its table,
    # and the tests that it lists.
    excluded: list[int] = []
    others: list[int] = []
    tests: list[MarkedVisit] = []
    # Worked out afterwards, for a study whose history shows that it may be wrong.
    inexact: bool = False

    @classmethod
    def of(cls, selection: Selection, people: list[Person]) -> Self:
        assert selection.block
        included = with_status(people, "complete")
        return cls(selection.study.pk, selection.block.pk, selection.simulated, timezone.now(), included)

    def selection(self) -> Selection | None:
        """None if its block is gone."""
        block = Block.objects.filter(pk=self.block or 0).first()
        return Selection(block.study, self.simulated, block=block) if block else None

    def names(self, participant: Participant) -> bool:
        return any(participant.pk in group for group in (self.included, self.excluded, self.others))


def with_status(people: Iterable[Person], status: str) -> list[int]:
    return [person.pk for person in people if person.status == status]


def sources_of(*results: Result) -> list[Source]:
    return msgspec.convert(inherited(*results), list[Source])


def inherited(*results: Result) -> list[dict[str, Any]]:
    """The stored sources of something that is made from these."""
    stored = [source for result in results for source in result.sources]
    return [source for place, source in enumerate(stored) if source not in stored[:place]]


def to_stored(*sources: Source) -> list[dict[str, Any]]:
    return msgspec.to_builtins(list(sources))


@dataclass(frozen=True)
class Standing:
    """What a reader of a result has to be told, wherever they meet it."""

    # When the oldest of its data were taken from their study.
    data_as_of: datetime | None
    # The studies that would now give other numbers.
    changed: list[Study]
    notices: list[str]
    # The visits that had been marked as tests by then.
    tests: list[MarkedVisit]

    @property
    def out_of_date(self) -> bool:
        return bool(self.changed)

    @property
    def dated(self) -> str:
        return f"Data as of {_moment(self.data_as_of)}." if self.data_as_of else ""

    @property
    def prefix(self) -> str:
        """For the name of a download, since a table or a figure has no room for a notice."""
        return "out-of-date-" if self.changed else ""


@dataclass(frozen=True)
class _Now:
    study: Study
    included: set[int]
    excluded: set[int]
    # Of every kind: someone whose visit was marked as a test has not been erased.
    existing: set[int]
    tests: list[MarkedVisit]


class Standings:
    """Reads each study once, however many results are asked about."""

    def __init__(self) -> None:
        self._read: dict[tuple[int, bool], _Now | None] = {}

    def of(self, result: Result) -> Standing:
        sources, changed, notices = sources_of(result), [], []
        for source in sources:
            now = self._now(source, result.project_id)
            if now is None:
                notices.append(
                    f"The study behind the data set “{source.data_set}” has been deleted. What was computed "
                    "from its answers stays here."
                )
                continue
            if change := _change(source, now, result):
                changed.append(now.study)
                notices.append(change)
            if erased := _erased(source, now):
                notices.append(erased)
        if isinstance(result, Analysis) and not result.repeatable:
            notices.append(
                "The stored table of single answers named someone who has been erased, so it was removed, "
                "and this report cannot be run again from it. Its numbers and figures stay as they were."
            )
        tests = [visit for source in sources for visit in source.tests]
        oldest = min((source.taken_at for source in sources), default=None)
        return Standing(oldest, list(dict.fromkeys(changed)), notices, tests)

    def beside(self, results: Iterable[Result]) -> list[tuple[Result, Standing]]:
        return [(result, self.of(result)) for result in results]

    def _now(self, source: Source, project_id: int) -> _Now | None:
        key = (source.study, source.simulated)
        if key not in self._read:
            # A large study leaves its project at once, and is deleted bit by bit.
            study = Study.objects.filter(pk=source.study, project=project_id).first()
            self._read[key] = _as_it_is(Selection(study, source.simulated)) if study else None
        return self._read[key]


def standing_of(result: Result) -> Standing:
    return Standings().of(result)


def _as_it_is(selection: Selection) -> _Now:
    people, study = people_of(selection), selection.study
    existing = set(study.participants.values_list("pk", flat=True))
    return _Now(
        study,
        set(with_status(people, "complete")),
        set(with_status(people, "excluded")),
        existing,
        marked_visits(selection),
    )


def _change(source: Source, now: _Now, result: Result) -> str:
    then = set(source.included)
    taken = (
        f"the data set “{source.data_set}” was" if _through_data_set(source, result) else "these data were"
    )
    since = f"since {taken} taken from it on {_moment(source.taken_at)}"
    if source.inexact:
        return (
            f"“{now.study}” may have changed {since}: there were finishers, exclusions or erasures. "
            "Whatever was computed from an erased participant’s answers stays here."
        )
    if then != now.included:
        differences = {"added": now.included - then, "no longer counted": then - now.included}
        said = listed([f"{len(people):,} {word}" for word, people in differences.items() if people])
        return (
            f"“{now.study}” has changed {since}. It counted {counted(len(then), 'participant')} then and "
            f"counts {len(now.included):,} now ({said})."
        )
    if not source.data_set and (set(source.excluded), source.tests) != (now.excluded, now.tests):
        return f"“{now.study}” has changed {since}. The same participants count, but the exclusions differ."
    return ""


def _through_data_set(source: Source, result: Result) -> bool:
    return bool(source.data_set) and isinstance(result, Analysis)


def _erased(source: Source, now: _Now) -> str:
    # A rehearsal's participants are replaced by the next one's, which is no erasure.
    erased = {*source.included, *source.excluded} - now.existing
    if source.simulated or not erased:
        return ""
    return (
        f"{counted(len(erased), 'participant')} of “{now.study}” {'has' if len(erased) == 1 else 'have'} "
        "since been erased. Their ID and single answers are gone, but the means and other results here were "
        "computed with those answers, and stay until this is deleted."
    )


def _moment(at: datetime) -> str:
    return dateformat.format(at.astimezone(UTC), "j M Y, H:i") + " UTC"
