"""Ranking trials as arrays."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from analysis.stats.clustering import Clusters, Ints

EMPTY = -1


@dataclass(frozen=True)
class Trials:
    """Complete rankings of 2 or more items each.

    `ranked` has shape (trials, largest set) and holds indices into `items`, first rank first, with
    EMPTY after the last. `positions` has the same shape and holds the screen position, from 0, of the
    item at each rank; a trial whose positions are unknown is EMPTY throughout.
    """

    items: list[str]
    ranked: Ints
    clusters: Clusters = field(default_factory=Clusters)
    set_names: list[str] = field(default_factory=list)
    positions: Ints | None = None

    def __len__(self) -> int:
        return len(self.ranked)

    @cached_property
    def sizes(self) -> Ints:
        return (self.ranked != EMPTY).sum(axis=1)

    @cached_property
    def placings(self) -> tuple[Ints, Ints, Ints]:
        """The trial, the rank from 0 and the item of every image that was ranked."""
        trial, rank = np.nonzero(self.ranked != EMPTY)
        return trial, rank, self.ranked[trial, rank]

    @property
    def participant_count(self) -> int | None:
        return None if self.clusters.participant is None else int(self.clusters.participant.max()) + 1

    @property
    def set_count(self) -> int | None:
        return None if self.clusters.set is None else len(self.set_names)

    def repeated(self, counts: Ints) -> "Trials":
        rows = np.repeat(np.arange(len(self)), counts)
        positions = None if self.positions is None else self.positions[rows]
        return replace(self, ranked=self.ranked[rows], clusters=self.clusters.take(rows), positions=positions)

    def pairs(self) -> tuple[Ints, Ints, Ints]:
        """The trial, the item ranked ahead and the item ranked behind, for every pair within a trial."""
        ahead, behind = np.triu_indices(self.ranked.shape[1], k=1)
        trial, pair = np.nonzero(self.ranked[:, behind] != EMPTY)
        return trial, self.ranked[trial, ahead[pair]], self.ranked[trial, behind[pair]]
