"""The data-augmentation chain for a multivariate normal table (Schafer 1997, chapter 5).

An iteration needs only the cross-products of the completed table. Rows that share their gaps are
therefore rotated once into a few rows with the same cross-products, and their number stops mattering.
"""

import numpy as np
from numpy.linalg import LinAlgError
from scipy.linalg import blas, lapack

from analysis.fusion.stats.missing.normal import SINGULAR, Patterns, expectation_maximisation


class Chain:
    """Posterior draws of the mean and covariance of standardised `values`.

    The prior is inverse-Wishart with `ridge` degrees of freedom and scale `ridge` times the identity;
    zero gives the noninformative prior. Raises LinAlgError when the covariance collapses.
    """

    def __init__(self, values: np.ndarray, *, ridge: float, rng: np.random.Generator) -> None:
        self._values, self._seen, self._rng = np.ascontiguousarray(values), ~np.isnan(values, order="C"), rng
        self._patterns = patterns = Patterns.of(values)
        size = values.shape[1]
        start = expectation_maximisation(patterns, ridge=ridge, tolerance=1e-3)
        self.mean, self._root = start.mean, np.linalg.cholesky(start.covariance).T
        self._fixed_products = np.diag(np.r_[0.0, np.full(size, ridge)])
        self._wishart = _Noise(0, size, patterns.n - 1 + ridge)
        # Every array of rows has a leading column of ones, so that one product holds sums and squares.
        rows = np.column_stack([np.ones(len(values)), self.complete(start.mean, start.covariance)])
        self._blocks: list[_Block] = []
        scattered: list[int] = []
        for observed, members in zip(patterns.observed, patterns.rows, strict=True):
            if observed.all():
                self._fixed_products += rows[members].T @ rows[members]
            elif len(members) > 2 * size:
                self._blocks.append(_Block(rows[members], np.r_[True, observed]))
            else:
                scattered.extend(members)
        self._scattered = rows[scattered]
        gaps = np.isnan(values[scattered]).T
        self._gaps = [(column, np.flatnonzero(gap)) for column, gap in enumerate(gaps, 1) if gap.any()]

    @property
    def covariance(self) -> np.ndarray:
        return self._root.T @ self._root

    def advance(self, iterations: int) -> None:
        for _ in range(iterations):
            self._draw_parameters(self._draw_cross_products())
        if not np.linalg.eigvalsh(self.covariance)[0] > SINGULAR:
            raise LinAlgError("The chain has collapsed.")

    def complete(self, mean: np.ndarray, covariance: np.ndarray) -> np.ndarray:
        """The table with its gaps drawn from these parameters."""
        # A fresh row, corrected towards the observed cells, has exactly the conditional distribution.
        drawn = self._rng.standard_normal(self._values.shape) @ np.linalg.cholesky(covariance).T
        drawn += mean
        misses = np.where(self._seen, self._values - drawn, 0)
        weights = self._patterns.precisions(covariance)[0] @ covariance
        for members, weight in zip(self._patterns.rows, weights, strict=True):
            drawn[members] += misses[members] @ weight
        return np.where(self._seen, self._values, drawn)

    def _draw_cross_products(self) -> np.ndarray:
        inverse = lapack.dgetri(*lapack.dgetrf(self._root)[:2])[0]
        whitening = np.vstack([-self.mean @ inverse, inverse])
        precision = whitening @ whitening.T
        products = self._fixed_products.copy()
        for block in self._blocks:
            products += block.draw(precision, self._rng)
        # Rare patterns are updated a column at a time, so their cost does not grow with their number.
        for column, members in self._gaps:
            noise = self._rng.standard_normal(len(members)) * precision[column, column] ** 0.5
            pull = self._scattered[members] @ precision[column]
            self._scattered[members, column] += (noise - pull) / precision[column, column]
        return products + self._scattered.T @ self._scattered if self._gaps else products

    def _draw_parameters(self, products: np.ndarray) -> None:
        # The factor's first row holds the sums, and the rest is the factor of the centred scatter.
        factor = _upper_cholesky(products)
        self._root = blas.dtrsm(1.0, self._wishart.draw(self._rng), factor[1:, 1:], trans_a=1)
        self.mean = (factor[0, 1:] + self._rng.standard_normal(len(self.mean)) @ self._root) / factor[0, 0]


class _Noise:
    """`rows` standard normal rows, above a triangle that stands for `df` more (Bartlett 1933)."""

    def __init__(self, rows: int, size: int, df: float) -> None:
        self._mask = np.vstack([np.ones((rows, size)), np.triu(np.ones((size, size)), 1)])
        self._diagonal = (rows + np.arange(size), np.arange(size))
        self._df = df - np.arange(size)
        self._stock: list[np.ndarray] = []

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        if not self._stock:
            # A call to the generator costs more than its numbers do, so they are drawn in batches.
            batch = np.zeros((50, *self._mask.shape))
            batch[:, self._mask > 0] = rng.standard_normal((len(batch), int(self._mask.sum())))
            batch[:, *self._diagonal] = np.sqrt(rng.chisquare(self._df, (len(batch), len(self._df))))
            self._stock = list(batch)
        return self._stock.pop()


class _Block:
    """Many rows with the same gaps, held as one row for each column."""

    def __init__(self, rows: np.ndarray, known: np.ndarray) -> None:
        self._gaps = np.flatnonzero(~known)
        self._known = np.zeros((len(known), len(known)))
        self._known[: known.sum(), known] = np.linalg.qr(rows[:, known], mode="r")
        self._rows = self._known.copy()
        self._noise = _Noise(known.sum(), len(self._gaps), len(rows) - known.sum())

    def draw(self, precision: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """The cross-products of these rows with their gaps drawn afresh."""
        columns = precision.take(self._gaps, axis=1)
        inverse = lapack.dtrtri(_upper_cholesky(columns.take(self._gaps, axis=0)))[0]
        self._rows[:, self._gaps] = (self._noise.draw(rng) - self._known @ columns @ inverse) @ inverse.T
        return self._rows.T @ self._rows


def _upper_cholesky(matrix: np.ndarray) -> np.ndarray:
    # LAPACK is called directly because NumPy's checks take longer than factoring so small a matrix.
    factor, failed = lapack.dpotrf(matrix)
    if failed:
        raise LinAlgError("The chain has collapsed.")
    return factor
