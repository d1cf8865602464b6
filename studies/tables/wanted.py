"""What a reader wants of a table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from studies.tables.text import header_key

IGNORE = "ignore"


@dataclass(frozen=True)
class Role:
    """A part that a column can play."""

    name: str
    headers: str = ""
    """Its usual headers besides its name, separated by spaces, the likeliest first."""
    required: bool = False
    many: bool = False
    """Whether several columns play it. The reader then chooses them, and no header does."""
    personal: bool = False
    """Whether its cells name people, who must stay out of the account."""

    @property
    def keys(self) -> list[str]:
        if self.many:
            return []
        usual = self.headers.split()
        return [header_key(header) for header in (usual if self.name in usual else [self.name, *usual])]


@dataclass(frozen=True)
class Wanted:
    roles: Sequence[Role]
    layouts: Mapping[str, str] = field(default_factory=dict)
    """From a layout's name to its description, such as "a row for each rating"."""
    answers: bool = False
    """Whether the rows are people's answers, so that previews and rejected rows must not count."""

    def role(self, name: str) -> Role | None:
        return next((role for role in self.roles if role.name == name), None)
