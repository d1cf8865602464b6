"""Find a model's maximum-likelihood solution, or say why it has none worth reporting."""

from contextlib import suppress

import numpy as np
from numpy.linalg import LinAlgError
from scipy import linalg

from analysis.fusion.stats.missing.normal import SINGULAR, Likelihood, Patterns
from analysis.fusion.stats.sem.structure import Structure
from analysis.fusion.stats.syntax.model_text import ModelError
from cogsite.common.wording import name_some

MAX_ITERATIONS = 200
_FLAT = 1e-10


def maximise(structure: Structure, patterns: Patterns, theta: np.ndarray) -> tuple[np.ndarray, Likelihood]:
    """Fisher scoring from `theta`, then Newton's method, both damped until a step improves the fit.

    Variances stop at zero. Let through, they often run off without end and hide which one is at fault.
    """
    start = _feasible(structure, patterns, theta)
    collapsed = []
    # Where a model fits badly, a bold first step can land on a slope that never ends, or take all of a
    # factor's variance, after which its loadings cannot move.
    for damping in (1e-9, 1, 1000):
        theta, likelihood, settled = _climb(structure, patterns, *start, damping)
        if settled and set(_at_zero(structure, theta)) <= set(structure.model.dependent):
            return theta, likelihood
        if settled:
            collapsed.append((theta, likelihood))
    if collapsed:
        return min(collapsed, key=lambda ending: ending[1].deviance)
    furthest = _estimated(structure)[int(np.abs(theta * (structure.kept < structure.count)).argmax())]
    raise ModelError(
        "unconverged",
        f"The search for the best estimates did not settle; {furthest} had drifted furthest. This usually "
        "means that a factor's attributes have little in common, or that its first attribute hardly measures "
        "it. Compare the model with the correlations, and put each factor's clearest attribute first.",
    )


def check_identified(structure: Structure, observed: np.ndarray) -> None:
    """Raise unless rows with these (pattern, attribute) masks could tell all parameters apart."""
    zeros = np.zeros((*observed.shape, structure.size))
    patterns = Patterns(observed, np.ones(len(observed)), zeros[:, 0], zeros, [])
    # Arbitrary values, because at round ones a sound model can look flat by coincidence.
    sizes = np.select([structure.is_variance, structure.is_loading, structure.is_arrow], [1, 0.9, 0.3], 0.15)
    values = sizes * np.random.default_rng(0).uniform(0.6, 1, len(sizes))
    theta, likelihood = _feasible(structure, patterns, structure.nearest(values))
    sampling_covariance(structure, structure.derivatives(theta, patterns, likelihood, observed=False)[1])


def sampling_covariance(structure: Structure, hessian: np.ndarray) -> np.ndarray:
    """The covariance of the estimates, from the Hessian of the deviance."""
    scale = np.sqrt(np.abs(np.diag(hessian)).clip(1e-12))
    values, vectors = np.linalg.eigh(hessian / np.outer(scale, scale))
    if (values > _FLAT).all():
        return 2 * (vectors / values) @ vectors.T / np.outer(scale, scale)
    involvement = (vectors[:, values <= _FLAT] ** 2).sum(axis=1)
    # Unrestricted intercepts only follow whatever else is undetermined.
    involvement *= structure.restricts_means | (structure.kept < structure.count)
    names = [_estimated(structure)[index] for index in np.argsort(-involvement) if involvement[index] > 1e-4]
    raise ModelError(
        "unidentified",
        f"The data cannot determine {name_some(names or ['the means'])}: different values would fit equally "
        "well. A factor needs three attributes, or two and a relation with another factor, and "
        "attributes say nothing about their relation unless some images were rated on both. Add attributes, "
        "remove a relation, or fix a value.",
    )


def check_admissible(structure: Structure, theta: np.ndarray) -> None:
    residuals, names = structure.implied(theta).residuals, structure.model.variables
    negative = _at_zero(structure, theta)
    if empty := [name for name in negative if name not in structure.model.dependent]:
        raise ModelError(
            "inadmissible",
            f"The best fit leaves {name_some(empty)} with no variance at all, so its attributes do not "
            "measure one thing. Compare the model with the correlations.",
        )
    if negative:
        raise ModelError(
            "inadmissible",
            f"The best fit would give {name_some(negative, 8)} a negative variance, which "
            "no real quantity has. Often a factor rests on too few attributes, or on two that nearly repeat "
            "each other.",
            negative,
        )
    values, vectors = np.linalg.eigh(residuals)
    if values[0] < -1e-9:
        involved = [
            names[index]
            for index in np.flatnonzero(np.abs(vectors[:, 0]) > 0.5 * np.abs(vectors[:, 0]).max())
        ]
        raise ModelError(
            "inadmissible",
            f"The best fit needs correlations around {name_some(involved)} that cannot exist, such as one "
            "above 1. The data do not tell these apart: try merging factors.",
        )


def _at_zero(structure: Structure, theta: np.ndarray) -> list[str]:
    """The variables whose free variance has reached its floor."""
    spent = structure.is_variance & structure.free & (structure.values(theta) <= 0)
    return [structure.model.variables[index] for index in structure.targets[spent]]


def _climb(
    structure: Structure, patterns: Patterns, theta: np.ndarray, likelihood: Likelihood, damping: float
) -> tuple[np.ndarray, Likelihood, bool]:
    """Where the search ends, and whether it settled there."""
    remaining = np.inf
    for _ in range(MAX_ITERATIONS):
        gradient, hessian = structure.derivatives(theta, patterns, likelihood, observed=remaining < 1e-3)
        moving = (theta > structure.floor) | (gradient < 0)
        gradient, hessian = gradient[moving], hessian[np.ix_(moving, moving)]
        ridge, step = np.diag(np.abs(np.diag(hessian)) + 1e-9), np.zeros(len(theta))
        while damping < 1e6:
            try:
                step[moving] = -linalg.cho_solve(linalg.cho_factor(hessian + damping * ridge), gradient)
                remaining = -gradient @ step[moving] / patterns.n
                moved = np.maximum(theta + step, structure.floor)
                trial = structure.likelihood(moved, patterns)
                if remaining < 1e-13 and damping < 1e-3:
                    return moved, trial, True
                if trial.deviance < likelihood.deviance:
                    break
            except (LinAlgError, ValueError):
                pass
            damping = max(10 * damping, 1e-5)
        else:
            break
        theta, likelihood, damping = moved, trial, max(damping / 10, 1e-12)
    return theta, likelihood, False


def _feasible(structure: Structure, patterns: Patterns, theta: np.ndarray) -> tuple[np.ndarray, Likelihood]:
    """Raise the free variances until the implied covariance is a possible one."""
    variances = structure.floor == 0
    for extra in (0, 0.5, 2, 10, 100):
        raised = theta + extra * variances
        with suppress(LinAlgError):
            likelihood = structure.likelihood(raised, patterns)
            # Rounding can let a singular matrix through.
            if likelihood.precisions.max() < 1 / SINGULAR:
                return raised, likelihood
    raise ModelError(
        "inadmissible",
        "The model's fixed values describe data that cannot exist. For example, two attributes of one "
        "factor cannot both have a variance of zero. Free a value or drop an attribute.",
    )


def _estimated(structure: Structure) -> list[str]:
    return [str(structure.model.parameters[index]) for index in structure.kept]
