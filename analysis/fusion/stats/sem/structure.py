"""A model's algebra in reticular action form (McArdle and McDonald 1984), on standardised attributes."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.linalg import LinAlgError

from analysis.fusion.stats.missing.normal import Likelihood, Patterns
from analysis.fusion.stats.sem.constraints import reduce
from analysis.fusion.stats.syntax.model import Model
from analysis.fusion.stats.syntax.model_text import INTERCEPT, LOADING

_CELLS_AT_ONCE = 250_000


@dataclass(frozen=True)
class Implied:
    """Over the attributes and then the factors."""

    residuals: np.ndarray
    effects: np.ndarray
    covariance: np.ndarray
    means: np.ndarray


class Structure:
    """Its argument `theta` holds the parameters that fixed values and equalities leave to be estimated.

    Those hold in the table's units, which `centre` and `spread` restore. An intercept is an arrow from a
    constant, and the intercepts follow the first `count` parameters.
    """

    def __init__(self, model: Model, centre: np.ndarray, spread: np.ndarray) -> None:
        self.model, self.size = model, len(model.attributes)
        place = {name: index for index, name in enumerate([*model.variables, ""])}
        cells = [parameter.cell for parameter in model.parameters]
        self.is_arrow = np.array([arrow for arrow, _, _ in cells])
        self.targets = np.array([place[target] for _, target, _ in cells])
        self.sources = np.array([place[source] for _, _, source in cells])
        self.is_variance = self.targets == self.sources
        self.is_loading = np.array([parameter.op == LOADING for parameter in model.parameters])
        self.count = sum(parameter.op != INTERCEPT for parameter in model.parameters)
        reduction = reduce(model)
        self.kept, self.free = reduction.kept, np.count_nonzero(reduction.basis, axis=1) > 0
        self.floor = np.where(self.is_variance[self.kept], 0, -np.inf)
        fixed = reduction.constants * ~self.free
        # A factor borrows its unit from whatever sets its scale, so that all values are near one.
        scale = np.r_[spread, np.ones(len(place) - self.size)]
        for factor in range(self.size, len(model.variables)):
            own = self.sources == factor
            if len(markers := np.flatnonzero(own & self.is_loading & (fixed != 0))):
                scale[factor] = scale[self.targets[markers[0]]] / abs(fixed[markers[0]])
            elif len(variances := np.flatnonzero(own & self.is_variance & (fixed != 0))):
                scale[factor] = fixed[variances[0]] ** 0.5
            else:
                scale[factor] = scale[self.targets[own & self.is_loading]].mean()
        self.units = scale[self.targets] * scale[self.sources] ** np.where(self.is_arrow, -1, 1)
        self.fixed = reduction.constants / self.units
        self.basis = reduction.basis * self.units[self.kept] / self.units[:, None]
        intercepts = model.parameters[self.count :]
        self.restricts_means = len(intercepts) > self.size or (self.kept >= self.count).sum() < self.size
        self.restricts_means |= bool(self.basis[self.count :, self.kept < self.count].any())
        # Unrestricted intercepts are measured from the centre, where they hardly depend on the slopes.
        self.origin, self.shift = (centre / spread * (self.restricts_means == each) for each in (True, False))

    def values(self, theta: np.ndarray) -> np.ndarray:
        """Every parameter of the model, free or fixed."""
        return self.fixed + self.basis @ theta

    def implied(self, theta: np.ndarray) -> Implied:
        count = len(self.model.variables)
        both, identity = np.zeros((2, count, count + 1), dtype=theta.dtype), np.eye(count)
        both[self.is_arrow.astype(int), self.targets, self.sources] = self.values(theta)
        (residuals, arrows), intercepts = both[:, :, :count], both[1, :, count]
        residuals = residuals + residuals.T * (1 - identity)
        effects = np.linalg.inv(identity - arrows)
        return Implied(residuals, effects, effects @ residuals @ effects.T, effects @ intercepts)

    def moments(self, theta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean and covariance of the standardised attributes."""
        implied = self.implied(theta)
        return implied.means[: self.size] - self.origin, implied.covariance[: self.size, : self.size]

    def likelihood(self, theta: np.ndarray, patterns: Patterns) -> Likelihood:
        return Likelihood.at(patterns, *self.moments(theta))

    def derivatives(
        self, theta: np.ndarray, patterns: Patterns, likelihood: Likelihood, *, observed: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """The gradient of the deviance, and its observed or expected Hessian."""
        implied = self.implied(theta)
        gradient, within, across = self._through_covariance(implied, patterns, likelihood, observed=observed)
        arrow, targets, sources = self.is_arrow[self.free], self.targets[self.free], self.sources[self.free]
        effects, inputs = implied.effects[: self.size], arrow * np.r_[implied.means, 1][sources]
        moves, rest = effects[:, targets] * inputs, len(targets) - len(gradient)
        half = moves.T @ (np.pad(across, ((0, 0), (0, rest))) + patterns.total(likelihood.precisions) @ moves)
        if observed:
            onward = np.pad(implied.effects, ((0, 1), (0, 0)))[np.ix_(sources, targets)]
            half += (arrow * (likelihood.by_mean @ effects)[targets])[:, None] * onward * inputs
        gradient = np.pad(gradient, (0, rest)) + likelihood.by_mean @ moves
        basis = self.basis[self.free]
        return gradient @ basis, basis.T @ (np.pad(within, (0, rest)) + half + half.T) @ basis

    def _through_covariance(
        self, implied: Implied, patterns: Patterns, likelihood: Likelihood, *, observed: bool
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """With the means held: the gradient and Hessian, and the gradient's slope along each mean."""
        free = np.flatnonzero(self.free[: self.count])
        arrow, targets, sources = self.is_arrow[free], self.targets[free], self.sources[free]
        effects, covariance = implied.effects[: self.size], implied.covariance[: self.size]
        # Each parameter moves the covariance by u v' + v u', which spares a Kronecker product.
        halves = np.where(targets == sources, 0.5, 1.0)
        u, v = effects[:, targets], np.where(arrow, covariance[:, sources], effects[:, sources] * halves)
        gradient = 2 * (u * (likelihood.by_covariance @ v)).sum(axis=0)
        within = np.zeros((len(free), len(free)))
        across = np.zeros((self.size, len(free)))
        step = 1 + _CELLS_AT_ONCE // (len(free) ** 2 + 1)
        for first in range(0, len(patterns.counts), step):
            some = slice(first, first + step)
            counts, precisions = patterns.counts[some, None, None], likelihood.precisions[some]
            weights = counts * (
                2 * likelihood.covariance_pulls[some] - precisions if observed else precisions
            )
            ku, kv, wu, wv = precisions @ u, precisions @ v, weights @ u, weights @ v
            mixed = ((u.T @ kv) * (v.T @ wu)).sum(axis=0)
            within += mixed + mixed.T + ((u.T @ ku) * (v.T @ wv) + (v.T @ kv) * (u.T @ wu)).sum(axis=0)
            if observed:
                pulls = counts * likelihood.mean_pulls[some, None, :]
                across += 2 * (ku * (pulls @ v) + kv * (pulls @ u)).sum(axis=0)
        if observed:
            # The covariance is itself curved in the arrows, which matters where the model does not fit.
            slope = effects.T @ likelihood.by_covariance
            by_arrows, by_residuals = slope @ covariance, slope @ effects
            i, j, k, m = targets[:, None], sources[:, None], targets[None, :], sources[None, :]
            total = implied.effects
            two_arrows = by_arrows[i, m] * total[j, k] + by_residuals[i, k] * implied.covariance[j, m] / 2
            one_arrow = halves * (by_residuals[i, k] * total[j, m] + by_residuals[i, m] * total[j, k])
            bend = 2 * arrow[:, None] * np.where(arrow, two_arrows, one_arrow)
            within += bend + bend.T
        return gradient, within, across

    def start(self, correlation: np.ndarray) -> np.ndarray:
        """Starting values, taking each factor to be the first principal component of what measures it."""
        count, fixed = len(self.model.variables), self.fixed * ~self.free
        is_arrow = self.is_arrow & (self.sources < count)
        weights, values = np.eye(count, self.size), np.zeros(len(self.free))
        for factor in range(self.size, count):
            own = np.flatnonzero(self.is_loading & (self.sources == factor))
            parts = weights[self.targets[own]]
            eigenvalues, vectors = np.linalg.eigh(parts @ correlation @ parts.T)
            loadings = 0.85 * vectors[:, -1] * eigenvalues[-1] ** 0.5
            markers = loadings[fixed[own] != 0] / fixed[own][fixed[own] != 0]
            spread = np.copysign(max(abs(markers[0]), 0.2), markers[0]) if len(markers) else None
            spread = spread or np.copysign(1.0, loadings[0])
            weights[factor] = spread * vectors[:, -1] @ parts / eigenvalues[-1] ** 0.5
            values[own] = loadings / spread
        proxies = weights @ correlation @ weights.T
        left = np.diag(proxies).copy()
        for target in np.unique(self.targets[is_arrow]):
            into = np.flatnonzero(is_arrow & (self.targets == target))
            among = proxies[np.ix_(self.sources[into], self.sources[into])]
            if self.is_loading[into].all():
                values[into] /= len(into)
            else:
                values[into] = 0.8 * np.linalg.pinv(among, 1e-3) @ proxies[self.sources[into], target]
            left[target] = max(left[target] - values[into] @ among @ values[into], 0.2 * left[target])
        independent = ~np.isin(np.arange(count), self.targets[is_arrow])
        covary = np.flatnonzero(~self.is_arrow)
        covary = covary[independent[self.targets[covary]] & independent[self.sources[covary]]]
        values[covary] = 0.8 * proxies[self.targets[covary], self.sources[covary]]
        values[self.is_variance] = left[self.targets[self.is_variance]]
        for index, parameter in enumerate(self.model.parameters):
            if parameter.start is not None and parameter.op != INTERCEPT:
                values[index] = parameter.start / self.units[index]
        return self.nearest(values)

    def nearest(self, values: np.ndarray) -> np.ndarray:
        """The `theta` closest to these values of the parameters, with intercepts that suit the means."""
        first, count = self.kept < self.count, self.count
        theta = np.zeros(len(first))
        theta[first] = np.linalg.lstsq(self.basis[:count, first], (values - self.fixed)[:count])[0]
        theta = np.maximum(theta, self.floor)
        with suppress(LinAlgError):
            moves = (
                self.implied(theta).effects[: self.size, self.targets[count:]] @ self.basis[count:, ~first]
            )
            theta[~first] = np.linalg.lstsq(moves, -self.moments(theta)[0])[0]
        return theta
