"""Find pairs of factors that no image was rated on both sides of."""

from dataclasses import dataclass
from itertools import combinations

import pandas as pd

from analysis.fusion.stats.syntax.model import Model

BRIDGING_IMAGES = 200


@dataclass(frozen=True)
class UnlinkedPair:
    factors: list[str]
    bridging_attributes: list[str]
    bridging_images: int = BRIDGING_IMAGES


def rated_together(table: pd.DataFrame) -> pd.DataFrame:
    """For each pair of attributes, the number of images that have both."""
    seen = table.notna().astype(float)
    return (seen.T @ seen).astype(int)


def unlinked_pairs(model: Model, table: pd.DataFrame, correlation: pd.DataFrame | None) -> list[UnlinkedPair]:
    """A bridge asks two attributes a side: the clearest by a fitted `correlation`, or else the first."""
    together = rated_together(table)

    def clearest(variable: str) -> list[str]:
        names = model.attributes_of(variable)
        if correlation is not None:
            names = list(correlation[variable][names].abs().sort_values(ascending=False).index)
        return names[:2]

    return [
        UnlinkedPair([first, second], clearest(first) + clearest(second))
        for first, second in combinations(model.constructs, 2)
        if not together.loc[model.attributes_of(first), model.attributes_of(second)].to_numpy().any()
    ]
