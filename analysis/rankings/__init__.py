"""Rankings: reading their tables, estimating ratios and worths, and the report."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from analysis.rankings.analyse import analyse_rankings

__all__ = ["analyse_rankings"]


def __getattr__(name: str) -> Any:
    # On first use, because every command's start imports this package, and pandas is slow to load.
    if name not in __all__:
        raise AttributeError(name)
    from analysis.rankings.analyse import analyse_rankings

    return analyse_rankings
