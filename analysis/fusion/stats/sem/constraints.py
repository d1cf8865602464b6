"""Fixed values and linear equalities, solved for the parameters that remain to be estimated."""

from dataclasses import dataclass

import numpy as np

from analysis.fusion.stats.syntax.formulas import Formula
from analysis.fusion.stats.syntax.model import Model
from analysis.fusion.stats.syntax.model_text import COVARIANCE, Relation, mistyped

_ROUNDING = 1e-10


@dataclass(frozen=True)
class Reduction:
    """In the table's units, the parameters are `constants + basis @ estimated`."""

    constants: np.ndarray
    basis: np.ndarray
    kept: np.ndarray
    """Which parameter each estimated value is."""


def reduce(model: Model) -> Reduction:
    """Raises ModelError for an equality that is not linear, or that cannot hold with the others."""
    parameters = model.parameters
    kept = np.flatnonzero([parameter.value is None for parameter in parameters])
    constants = np.array([parameter.value or 0.0 for parameter in parameters])
    basis = (np.arange(len(parameters))[:, None] == kept).astype(float)
    is_variance = np.array([each.op == COVARIANCE and each.lhs == each.rhs for each in parameters])
    for source, weights, offset in _equations(model):
        row, rest = weights @ basis, weights @ constants + offset
        usable = np.abs(row) > _ROUNDING * (np.abs(weights) @ np.abs(basis))
        if not usable.any():
            if abs(rest) > _ROUNDING * (np.abs(weights) @ np.abs(constants) + abs(offset)):
                raise mistyped(source.line, f"{source} cannot hold with the values that are already fixed.")
            continue
        # Variances are kept where there is a choice, since the search can stop only those at zero.
        gone = max(np.flatnonzero(usable), key=lambda column: (not is_variance[kept[column]], column))
        share = basis[:, gone] / row[gone]
        constants, basis = constants - share * rest, basis - np.outer(share, row * usable)
        basis, kept = np.delete(basis, gone, axis=1), np.delete(kept, gone)
        if len(below := np.flatnonzero(is_variance & ~basis.any(axis=1) & (constants < 0))):
            name = parameters[below[0]].lhs
            raise mistyped(source.line, f"the variance of “{name}” cannot be fixed below zero.")
    return Reduction(constants, basis, kept)


def _equations(model: Model) -> list[tuple[Relation, np.ndarray, float]]:
    """Each says that `weights @ parameters + offset` is zero, and comes with the relation that asks it."""
    size, equations = len(model.parameters), []
    for index, parameter in enumerate(model.parameters):
        if parameter.label and (first := model.labelled[parameter.label]) != index:
            weights = np.zeros(size)
            weights[[first, index]] = 1, -1
            equations.append((parameter, weights, 0.0))
    if not model.equalities:
        return equations
    # A linear formula is known from its values at zero and one step along each axis. Others test that.
    others = np.random.default_rng(0).standard_normal((size, 20))
    values = model.named_values(np.column_stack([np.zeros(size), np.eye(size), others]))
    for equality in model.equalities:
        difference = Formula.parse(equality.lhs).at(values), Formula.parse(equality.rhs).at(values)
        with np.errstate(all="ignore"):
            found = np.broadcast_to(np.subtract(*difference), 1 + size + others.shape[1])
            offset, weights = found[0], found[1 : size + 1] - found[0]
        if not np.isfinite(found).all() or not np.allclose(found[size + 1 :], offset + weights @ others):
            raise mistyped(
                equality.line,
                f"{equality} is a nonlinear constraint, which is not supported. Labels can be added, and "
                "multiplied by numbers.",
            )
        equations.append((equality, weights, offset))
    return equations
