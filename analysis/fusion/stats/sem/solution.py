"""Fit a structural equation model: by ML, by FIML where rows have gaps, or pooled over imputations."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.fusion.stats.missing.normal import Moments, Patterns, standardise, to_correlation
from analysis.fusion.stats.missing.pooling import inference, pool
from analysis.fusion.stats.sem.estimation import (
    check_admissible,
    check_identified,
    maximise,
    sampling_covariance,
)
from analysis.fusion.stats.sem.fit_indices import FitIndices, fit_indices
from analysis.fusion.stats.sem.saturated import redundant_columns, rough_moments, saturated_moments
from analysis.fusion.stats.sem.structure import Structure
from analysis.fusion.stats.syntax.model import Model
from analysis.fusion.stats.syntax.model_text import INTERCEPT, ModelError
from cogsite.common.wording import name_some


@dataclass(frozen=True)
class Solution:
    model: Model
    parameters: pd.DataFrame
    """Raw and standardised estimates with their intervals, indexed by relation, such as "a ~ b"."""
    correlation: pd.DataFrame
    """What the model implies among its attributes and factors."""
    means: np.ndarray
    spreads: np.ndarray
    """The mean and standard deviation that it implies for each attribute."""


class Sample:
    """The columns of a table that a model uses, standardised so that their units do not matter."""

    def __init__(self, model: Model, table: pd.DataFrame) -> None:
        raw = table[model.attributes]
        if unusable := [name for name in raw if not raw[name].std() > 0]:
            raise ModelError("unidentified", f"“{unusable[0]}” does not vary among these images.")
        self.values, self.centre, self.spread = standardise(raw.to_numpy(dtype=float))
        self.patterns = Patterns.of(self.values)
        self.structure = Structure(model, self.centre, self.spread)
        self.has_gaps = not self.patterns.observed.all()
        # As in lavaan, the means count when there are gaps or the text names an intercept.
        self.with_means = self.has_gaps or model.names_intercepts


def fit_model(model: Model, table: pd.DataFrame) -> tuple[Solution, FitIndices]:
    """Raises ModelError for a model that is unidentified, does not converge or is inadmissible."""
    sample = Sample(model, table)
    structure, patterns = sample.structure, sample.patterns
    check_identified(structure, patterns.observed)
    if (saturated := saturated_moments(patterns)) is None:
        _check_proper(sample)
    start = structure.start(to_correlation((saturated or rough_moments(patterns)).covariance))
    theta, likelihood = maximise(structure, patterns, start)
    check_admissible(structure, theta)
    hessian = structure.derivatives(theta, patterns, likelihood, observed=sample.has_gaps)[1]
    estimates, variances = _reported(sample, theta, sampling_covariance(structure, hessian))
    indices = fit_indices(
        sample.values,
        Moments(*structure.moments(theta), likelihood.deviance),
        saturated=saturated,
        free=len(theta),
        with_means=sample.with_means,
        predictors=[model.attributes.index(name) for name in model.observed_predictors],
        spread=sample.spread,
    )
    return _solution(sample, theta, inference(estimates, np.sqrt(variances))), indices


def fit_pooled(model: Model, table: pd.DataFrame, completed: np.ndarray) -> tuple[Solution, int]:
    """Pool over `completed` copies of `table`, and count those whose own solution is inadmissible.

    Those stay in the pool, because leaving them out would bias it. The pooled solution must be admissible.
    """
    sample = Sample(model, table)
    structure = sample.structure
    check_identified(structure, np.ones((1, structure.size), dtype=bool))
    columns = [list(table.columns).index(name) for name in model.attributes]
    copies = [Patterns.of((copy[:, columns] - sample.centre) / sample.spread) for copy in completed]
    average = np.mean([patterns.covariances[0] for patterns in copies], axis=0)
    centre = Patterns(copies[0].observed, copies[0].counts, copies[0].means, average[None], [])
    start, _ = maximise(structure, centre, structure.start(to_correlation(average)))
    check_admissible(structure, start)
    thetas, reported, inadmissible = [], [], 0
    for patterns in copies:
        theta, likelihood = maximise(structure, patterns, start)
        try:
            check_admissible(structure, theta)
        except ModelError:
            # Something that covaries but does not vary has no standardised value to pool.
            residuals = structure.implied(theta).residuals
            if residuals[np.diag(residuals) == 0].any():
                raise
            inadmissible += 1
        hessian = structure.derivatives(theta, patterns, likelihood, observed=False)[1]
        thetas.append(theta)
        reported.append(_reported(sample, theta, sampling_covariance(structure, hessian)))
    theta = np.mean(thetas, axis=0)
    check_admissible(structure, theta)
    estimates, variances = np.swapaxes(reported, 0, 1)
    complete_df = max(sample.patterns.n - len(theta) + structure.size, 1)
    pooled = pool(estimates, variances, complete_df=complete_df)
    return _solution(sample, theta, pooled), inadmissible


def _check_proper(sample: Sample) -> None:
    """Raise if it is the table as a whole, and not a few of its rows, that has no correlation matrix."""
    names, images = sample.structure.model.attributes, sample.patterns.n
    if images <= len(names):
        raise ModelError(
            "unidentified",
            f"The model's {len(names)} attributes need more than {len(names)} images, and there are "
            f"{images}. Use fewer attributes or more images.",
        )
    if columns := redundant_columns(sample.values, sample.patterns):
        raise ModelError(
            "unidentified",
            f"One of {name_some([names[column] for column in columns], 8)} is a copy or a sum of the "
            "others. Take it out of the model.",
        )


def _parameters(structure: Structure, theta: np.ndarray) -> np.ndarray:
    """Two rows: the parameters in the table's units, and standardised."""
    implied, values, size = structure.implied(theta), structure.values(theta), structure.size
    targets, sources = structure.targets, structure.sources
    shifts = np.linalg.solve(implied.effects[:size, :size], structure.shift)
    values[structure.count :] += np.pad(shifts, (0, len(implied.means) - size))[targets[structure.count :]]
    sd, residual_sd = (np.sqrt(np.r_[np.diag(each), 1]) for each in (implied.covariance, implied.residuals))
    units = np.select(
        [structure.is_arrow, structure.is_variance],
        [sd[targets] / sd[sources], sd[targets] ** 2],
        residual_sd[targets] * residual_sd[sources],
    )
    return np.array([values * structure.units, values / np.where(units == 0, 1, units)])


def _with_definitions(model: Model, points: np.ndarray) -> np.ndarray:
    """From (point, row, parameter), each point's parameters and definitions, raw and then standardised."""
    values = model.named_values(np.moveaxis(points, 2, 0))
    return np.dstack([points, *(values[each.lhs] for each in model.definitions)]).reshape(len(points), -1)


def _reported(sample: Sample, theta: np.ndarray, covariance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The quantities and their delta-method variances. Both are NaN for a definition with no value."""
    structure = sample.structure
    estimates = _with_definitions(structure.model, _parameters(structure, theta + 0j).real[None])[0]
    # An imaginary step gives a derivative with no cancellation error.
    points = np.array([_parameters(structure, theta + step) for step in 1e-20j * np.eye(len(theta))])
    slopes = _with_definitions(structure.model, points).imag * 1e20
    known = np.isfinite(estimates) & np.isfinite(slopes).all(axis=0)
    estimates, slopes = np.where(known, estimates, np.nan), np.where(known, slopes, np.nan)
    variances = (slopes * (covariance @ slopes)).sum(axis=0)
    return estimates, np.where(variances <= 1e-24 * estimates**2, 0.0, variances)


def _solution(sample: Sample, theta: np.ndarray, quantities: pd.DataFrame) -> Solution:
    model = sample.structure.model
    relations = [*model.parameters, *model.definitions]
    rows = pd.DataFrame([(each.lhs, each.op, each.rhs) for each in relations], columns=["lhs", "op", "rhs"])
    rows["free"] = [*sample.structure.free, *[False] * len(model.definitions)]
    standard = quantities[len(rows) :].reset_index(drop=True)[["est", "se", "ci_low", "ci_high"]]
    table = pd.concat(
        [rows, quantities[: len(rows)], standard.add_prefix("std_").rename(columns={"std_est": "std_all"})],
        axis=1,
    )
    table.index = pd.Index(list(map(str, relations)))
    if model.labelled:
        table["label"] = [each.label for each in model.parameters] + [each.lhs for each in model.definitions]
    if not sample.with_means:
        table = table[table["op"] != INTERCEPT]
    covariance, size = sample.structure.implied(theta).covariance, len(model.attributes)
    return Solution(
        model,
        table,
        pd.DataFrame(to_correlation(covariance), model.variables, model.variables),
        means=sample.centre + sample.spread * sample.structure.moments(theta)[0],
        spreads=sample.spread * np.sqrt(np.diag(covariance)[:size]),
    )
