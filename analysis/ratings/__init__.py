"""Ratings: reading their tables, estimating means and reliability, and the report."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from analysis.ratings.analyse import analyse_ratings

__all__ = ["analyse_ratings"]


def __getattr__(name: str) -> Any:
    # On first use, because every command's start imports this package, and pandas is slow to load.
    if name not in __all__:
        raise AttributeError(name)
    from analysis.ratings.analyse import analyse_ratings

    return analyse_ratings
