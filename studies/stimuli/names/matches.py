"""What was made of each name, and how reports and the admin show it."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from cogsite.common.wording import counted, flag, name_some
from studies.stimuli.names.corrections import qualified

MATCHES_FILE = "image_matches.csv"
_SHOWN = 50

# In the order of their need for a second look.
DOUBTFUL, JOINED, PARTED = "in doubt", "joined by hand", "kept apart by hand"
ALIKE, NO_MATCH, SAME = "spelled differently", "no match", "same name"
_ORDER = (DOUBTFUL, JOINED, PARTED, ALIKE, NO_MATCH, SAME)


class NameMatch(NamedTuple):
    table: str
    name: str
    same_as: str
    """Empty unless it was matched."""
    how: str
    candidates: tuple[str, ...] = ()
    """For a name in doubt, the first few images that it could mean."""

    @property
    def key(self) -> str:
        """Its name in a correction."""
        return qualified(self.table, self.name)


@dataclass(frozen=True)
class Matches:
    rows: tuple[NameMatch, ...] = ()

    @cached_property
    def found(self) -> dict[str, str]:
        """From each matched name to its image."""
        return {row.key: row.same_as for row in self.rows if row.same_as}

    @cached_property
    def doubts(self) -> dict[str, tuple[str, ...]]:
        """From each name in doubt to the images that it could mean."""
        return {row.key: row.candidates for row in self.rows if row.how == DOUBTFUL}

    def likely_joins(self) -> dict[str, str]:
        """Corrections for the names in doubt that have one candidate, and no rival for it."""
        doubts = [row for row in self.rows if row.how == DOUBTFUL]
        claims = Counter((row.table, image) for row in doubts for image in row.candidates)
        claims.update((row.table, row.same_as) for row in self.rows if row.same_as)
        return {
            row.key: row.candidates[0]
            for row in doubts
            if len(row.candidates) == 1 == claims[row.table, row.candidates[0]]
        }

    def warnings(self) -> list[str]:
        doubts = [row for row in self.rows if row.how == DOUBTFUL]
        if not doubts:
            return []
        return [
            f"Not matched, for being in doubt: {counted(len(doubts), 'image name')}, such as "
            f"“{doubts[0].name}” beside {name_some(doubts[0].candidates, 2)}. If they are the same "
            f"pictures, join them under “Image names”{flag('--image-matches')}."
        ]

    def columns(self) -> dict[str, list[str]]:
        """The table for MATCHES_FILE. Once edited, it can be given back as corrections."""
        return {
            "data_set": [row.table for row in self.rows],
            "image": [row.name for row in self.rows],
            "same_as": [row.same_as for row in self.rows],
            "how": [row.how for row in self.rows],
            "could_be": [" | ".join(row.candidates) for row in self.rows],
        }

    def shown(self) -> dict[str, Any]:
        """Plain data for reports/image_matches.html: the counts, and the first rows of each kind."""
        counts = Counter(row.how for row in self.rows)
        first = [row for how in _ORDER for row in [row for row in self.rows if row.how == how][:_SHOWN]]
        return {
            "counts": [f"{how}: {counts[how]:,}" for how in _ORDER if counts[how]],
            "in_doubt": counts[DOUBTFUL],
            "rows": [row._asdict() | {"key": row.key, "parted": row.how == PARTED} for row in first],
            "more": f"{len(self.rows) - len(first):,}" if len(self.rows) > len(first) else "",
        }
