"""Screen positions, balanced within each participant and within each set."""

import random
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment


@cache
def orders(size: int) -> tuple[tuple[int, ...], ...]:
    """The rows of a Williams (1949) design: which condition stands at each position.

    The first `size` rows are a Latin square. An odd size needs their mirror images too, as a second
    square, for every condition to follow every other equally often. Three conditions get all six orders.
    """
    zigzag = [(step + 1) // 2 if step % 2 else -(step // 2) for step in range(size)]
    square = [tuple((start + offset) % size for offset in zigzag) for start in range(size)]
    return tuple(square + [row[::-1] for row in square] if size % 2 else square)


def choose_orders(size: int, counts: Sequence[Sequence[int]], rng: random.Random) -> list[int]:
    """One of `orders(size)` for each of a participant's sets, given how often each set has had each order.

    The participant gets whole Latin squares and part of one more, so a condition's counts at the
    positions differ by at most one. Among such plans this is the one that evens out the sets most.
    """
    rows = len(orders(size))
    noise = np.random.default_rng(rng.getrandbits(64)).random((len(counts), rows))
    cost = np.asarray(counts) @ _overlap(size) + noise / (10 * len(counts))
    whole_squares = len(counts) // size
    plans = []
    for first_row in range(0, rows, size):
        offered = (first_row + np.arange((whole_squares + 1) * size)) % rows
        offered_cost = cost[:, offered]
        # Far above any difference in cost, so that the part square is used only for what is left over.
        offered_cost[:, whole_squares * size :] += len(counts) * (cost.max() + 1)
        sets, columns = linear_sum_assignment(offered_cost)
        plans.append((cost[sets, offered[columns]].sum(), offered[columns].tolist()))
    return min(plans)[1]


@cache
def _overlap(size: int) -> NDArray[np.float64]:
    """The positions at which two orders agree, plus a little for being the very same order."""
    table = np.array(orders(size))
    return (table[:, None] == table[None]).sum(axis=2) + np.eye(len(table)) / 2
