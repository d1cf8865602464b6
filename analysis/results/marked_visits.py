"""The visits marked as tests, as a report lists them.

They are kept in the report's row, not in a file, so that an erasure can take one out in its transaction.
"""

from datetime import datetime

import msgspec

from studies.exports.answers import Selection
from studies.exports.table import Table
from studies.participation.marked_visits import marked

FILE = "test_visits.csv"
COLUMNS = {
    "participant": "The visit's code.",
    "reason": "Why it was marked as a test.",
    "marked_at": "When, in UTC (ISO 8601).",
}


class MarkedVisit(msgspec.Struct):
    code: str
    reason: str
    at: datetime


def marked_visits(selection: Selection) -> list[MarkedVisit]:
    if selection.simulated:
        return []
    marks = marked(selection.study).values_list("participant__code", "reason", "at")
    return [MarkedVisit(*mark) for mark in marks]


def as_csv(visits: list[MarkedVisit]) -> bytes:
    return b"".join(Table(FILE, COLUMNS, lambda: map(msgspec.structs.astuple, visits)).csv())
