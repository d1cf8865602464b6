"""What was made of the tables that a predictor or a scoring is given, for its report."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from studies.stimuli.names import MATCHES_FILE, Corrections, Matches
from studies.stimuli.names.corrections import qualified
from studies.tables import Account, Declarations, Role

FILE = Role(
    "file",
    "file_name file_path path image_file image_path image image_name img_name img stimulus",
    required=True,
)


@dataclass(frozen=True)
class Reading:
    account: Mapping[str, Any] | None
    """As `Account.kept` gives it."""
    matches: Matches = field(default_factory=Matches)


@dataclass(frozen=True)
class GivenTable:
    name: str
    data: bytes
    declared: Declarations
    when_read: Callable[[Account, Matches], None] = lambda account, matches: None
    """Called before anything is started. It may raise to stop that."""


def corrections_for(
    table: str, corrections: Corrections, *, tables: Collection[str], main: bool
) -> Corrections:
    """Those that begin with this table's name. The main table also takes those that name none of `tables`."""
    own, named = qualified(table, ""), tuple(qualified(each, "") for each in tables)
    return {
        name.removeprefix(own): same_as
        for name, same_as in corrections.items()
        if name.startswith(own) or (main and not name.startswith(named))
    }


class Readings:
    """The parts of a report's page, tables and summary.json."""

    def __init__(self, readings: Sequence[Reading]) -> None:
        import pandas as pd

        several = sum(bool(each.matches.rows) for each in readings) > 1
        matches = Matches(
            tuple(
                row._replace(table=each.account["file"]) if several and each.account else row
                for each in readings
                for row in each.matches.rows
            )
        )
        accounts = [each.account for each in readings if each.account]
        self.context = {"accounts": accounts, "image_matches": matches.shown()}
        self.tables = (
            {MATCHES_FILE.removesuffix(".csv"): pd.DataFrame(matches.columns())} if matches.rows else {}
        )
        self.summary = {"tables": accounts}
        self.warnings = matches.warnings()
