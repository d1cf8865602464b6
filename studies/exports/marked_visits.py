from collections.abc import Iterator
from typing import Any

from studies.exports.answers import AFTER_COLUMNS, BEFORE_COLUMNS
from studies.exports.table import Table
from studies.models import Study
from studies.participation.marked_answers import answers_of
from studies.participation.marked_visits import marked

NAME = "tests.csv"
MARK_COLUMNS = {
    "participant": "The code of a visit that a researcher marked as a test. It is in no other file.",
    "reason": "Why it was marked.",
    "marked_at": "When, in UTC (ISO 8601).",
}
TRIAL_COLUMNS = {
    **{name: BEFORE_COLUMNS[name] for name in ("block", "trial", "trial_kind")},
    "shown": "What the screen showed.",
    "answer": "The answer, in words. Empty if there was none.",
    **{name: AFTER_COLUMNS[name] for name in ("response_ms", "received_at")},
}


def tests_table(study: Study) -> Table:
    def rows() -> Iterator[list[Any]]:
        for mark in marked(study):
            for trial in answers_of(mark.participant):
                yield [mark.participant.code, mark.reason, mark.at, *map(trial.get, TRIAL_COLUMNS)]

    return Table(NAME, MARK_COLUMNS | TRIAL_COLUMNS, rows)
