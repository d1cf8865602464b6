from collections.abc import Callable
from itertools import chain, count


def first_free(name: str, *, numbered: Callable[[int], str], is_taken: Callable[[str], bool]) -> str:
    """`name`, or else the first of `numbered(2)`, `numbered(3)` and so on that is not taken."""
    return next(each for each in chain([name], map(numbered, count(2))) if not is_taken(each))
