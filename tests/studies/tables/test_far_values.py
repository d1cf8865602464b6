"""Codes and slips are found, and honest answers are rarely taken for them."""

import numpy as np
import pytest

from studies.tables.outliers import far_values

SEVEN = [1, 2, 3, 3, 4, 4, 5, 5, 6, 7] * 6
FIVE = [1, 2, 3, 3, 4, 5] * 8


@pytest.mark.parametrize(
    ("rest", "far"),
    [
        (range(101), [-99]),
        (range(101), [-1]),
        (range(101), [250]),
        (range(101), [450, 780]),
        (range(15, 96), [-99, -1]),
        (range(15, 60), [-99, -1, -1, -1]),
        (range(101), [-9, -8, -1] * 12),
        (FIVE, [9]),
        (FIVE, [7, 8, 9] * 8),
        (SEVEN, [44]),
        (SEVEN, [34, 56]),
        (SEVEN[:10], [34, 56]),
        (SEVEN, [11, 12, 23, 34, 45, 56, 67]),
        (SEVEN, [-2, -1] * 10),
        (SEVEN, [98] + [99] * 30),
        *((SEVEN[:12], [code] * 4) for code in (98, 9, -1)),
        *((SEVEN, [code] * times) for code in (98, 88, 9, -1, 20) for times in (20, 90)),
        (list(range(11)) * 5, [34, 56]),
        (list(range(11)) * 5, [77, 88] * 10),
        (list(range(11)) * 5, [-1] * 18),
        ([0, 1] * 15, [9] * 10),
        (range(1, 8), [-99, -77, 999]),
        (np.linspace(2.1, 5.9, 20), [36.3]),
        (np.linspace(2.1, 5.9, 20), [36.3, 45.1]),
        ([1] * 40 + [2, 2, 7], []),
        ([1] * 20 + [2] * 9 + [6] * 8 + [7] * 20, []),
        ([0] * 30 + [1, 3, 12, 80], []),
        ([*range(30), *[100] * 9], []),
        ([0, 25, 50, 100] * 9, []),
        ([-3, -2, -1, 1, 2, 3] * 9, []),
        ([101, 102] * 30 + [108] * 30, []),
        ([*range(104, 146), *range(360, 368)], []),
        ([104, 140, 145, 368] * 20, []),
        ([1, 2, 7], []),
        ([50, 51, 90], []),
        ([0.01, 0.02, 0.03] * 9 + [0.9], []),
    ],
)
def test_far_values_are_told_from_skew_and_few_rows(rest, far):
    assert far_values(np.array([*rest, *far], float)).tolist() == sorted(set(far))


def answers(rng, count, low, high):
    """Around any point of the scale, and piled up at an end where that point is near it."""
    span = high - low
    return rng.normal(rng.uniform(low, high), rng.uniform(0.1, 0.35) * span, count).round().clip(low, high)


HONEST = {
    "1 to 5": lambda rng, n: answers(rng, n, 1, 5),
    "1 to 7": lambda rng, n: answers(rng, n, 1, 7),
    "1 to 7, skewed": lambda rng, n: rng.geometric(rng.uniform(0.3, 0.9), n).clip(max=7),
    "1 to 9": lambda rng, n: answers(rng, n, 1, 9),
    "0 to 10": lambda rng, n: answers(rng, n, 0, 10),
    "-3 to 3": lambda rng, n: answers(rng, n, -3, 3),
    "slider": lambda rng, n: answers(rng, n, 0, 100),
    "slider, skewed": lambda rng, n: (100 * rng.beta(rng.uniform(0.2, 1), rng.uniform(2, 10), n)).round(),
    "slider, polarised": lambda rng, n: (100 * rng.beta(0.3, 0.3, n)).round(),
    "slider, bipolar": lambda rng, n: answers(rng, n, -100, 100),
    "means of 1 to 7": lambda rng, n: answers(rng, (n, 5), 1, 7).mean(axis=1),
    "means of a slider, skewed": lambda rng, n: (100 * rng.beta(0.7, rng.uniform(2, 10), n)).round(2),
    "z-scores": lambda rng, n: rng.normal(size=n),
}


def refused_share(kind, rows, draws):
    rng = np.random.default_rng(rows)
    return np.mean([len(far_values(HONEST[kind](rng, rows).astype(float))) > 0 for _ in range(draws)])


@pytest.mark.parametrize("kind", HONEST)
def test_honest_columns_are_rarely_refused(kind):
    assert np.mean([refused_share(kind, rows, 200) for rows in (5, 10, 20, 50, 200)]) < 0.02
