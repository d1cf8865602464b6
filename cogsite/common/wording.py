"""Small pieces of English for messages."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

_naming_flags = ContextVar("naming_flags", default=False)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(parts: Sequence[str]) -> str:
    return parts[0] if len(parts) == 1 else f"{', '.join(parts[:-1])} and {parts[-1]}"


def name_some(names: Sequence[str], limit: int = 4) -> str:
    """The first few names in quotation marks, and how many more there are."""
    parts = [f"“{name}”" for name in names[:limit]]
    return listed([*parts, f"{len(names) - limit:,} more"] if len(names) > limit else parts)


def flag(name: str) -> str:
    """The flag in brackets for a command's user. Nothing for those of the admin, who cannot give it."""
    return f" ({name})" if _naming_flags.get() else ""


@contextmanager
def naming_flags() -> Iterator[None]:
    """For a command that shares its messages with the admin."""
    before = _naming_flags.set(True)
    try:
        yield
    finally:
        _naming_flags.reset(before)
