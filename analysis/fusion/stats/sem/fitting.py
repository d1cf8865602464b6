"""Fit a model to one table or to a fusion, ending in either a result or an explanation."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from analysis.fusion.stats.links import UnlinkedPair, unlinked_pairs
from analysis.fusion.stats.sem.constraints import reduce
from analysis.fusion.stats.sem.fit_indices import FitIndices
from analysis.fusion.stats.sem.solution import Solution, fit_model, fit_pooled
from analysis.fusion.stats.syntax.model import Model
from analysis.fusion.stats.syntax.model_text import COVARIANCE, DEFINITION, ModelError, Relation, parse_model


@dataclass(frozen=True)
class Fitted:
    solution: Solution
    """Pooled over the imputations if there were any, and otherwise the same as `direct`."""
    direct: Solution | None
    """By ML or FIML, on the observed values alone. `direct_error` says why a pool has none beside it."""
    indices: FitIndices
    inadmissible_imputations: int = 0
    held: list[str] = field(default_factory=list)
    """Covariances that the data cannot determine, which `direct` holds at their pooled values."""
    direct_zeroed: list[str] = field(default_factory=list)
    """Variances that came out negative in `direct` alone, which fixes them at zero."""
    direct_error: ModelError | None = None

    @property
    def direct_estimates(self) -> pd.Series | float:
        """Standardised, to be set beside those of `solution`."""
        return self.direct.parameters["std_all"] if self.direct else np.nan


@dataclass(frozen=True)
class Attempt:
    text: str
    fitted: Fitted | None
    error: ModelError | None
    zeroed: list[str] = field(default_factory=list)
    unlinked: list[UnlinkedPair] = field(default_factory=list)

    @property
    def any_error(self) -> ModelError | None:
        """Also that of FIML beside a pooled result."""
        return self.fitted.direct_error if self.fitted else self.error


def attempt_model(
    text: str,
    table: pd.DataFrame,
    completed: np.ndarray | None = None,
    *,
    fix_negative_variances: bool = False,
    proposed: bool = False,
) -> Attempt:
    """`completed` holds imputed copies of `table`.

    A `proposed` model's text is still open, so it fixes every negative variance, FIML's too, for both.
    """
    model, fitted, failure, zeroed = None, None, None, list[str]()
    # Holding one variance at zero can push another below it.
    while fitted is None and failure is None:
        try:
            model = Model(parse_model(text, list(table.columns)))
            fitted = _fit(model.with_zero_variances(zeroed), table, completed, proposed=proposed)
        except ModelError as error:
            if (fix_negative_variances or proposed) and error.negative_variances:
                zeroed += error.negative_variances
            else:
                failure = error
    if model is None or (failure and failure.status == "mistyped"):
        return Attempt(text, None, failure)
    unlinked = unlinked_pairs(model, table, fitted.solution.correlation if fitted else None)
    return Attempt(text, fitted, failure, zeroed, unlinked)


def _fit(model: Model, table: pd.DataFrame, completed: np.ndarray | None, *, proposed: bool) -> Fitted:
    if completed is None or table[model.attributes].notna().all(axis=None):
        solution, indices = fit_model(model, table)
        return Fitted(solution, solution, indices)
    pooled, inadmissible = fit_pooled(model, table, completed)
    unlinked, held, zeroed = _unlinked_covariances(pooled, table), list[Relation](), list[str]()
    while True:
        try:
            direct, indices = fit_model(model.fixing(held).with_zero_variances(zeroed), table)
        except ModelError as error:
            undetermined = error.status == "unidentified" and not zeroed
            if undetermined and unlinked and not held:
                # The likelihood is flat along these, so holding them leaves the fit as it is.
                held = unlinked
            elif undetermined or (proposed and error.negative_variances):
                raise
            elif error.negative_variances:
                zeroed += error.negative_variances
            else:
                # FIML has no prior to steady it, so a few images can spoil it and leave the pool sound.
                images = int(table[model.attributes].notna().any(axis=1).sum())
                return Fitted(pooled, None, FitIndices(n=images), inadmissible, direct_error=error)
        else:
            names = list(map(str, held))
            return Fitted(pooled, _without_errors(direct, names), indices, inadmissible, names, zeroed)


def _without_errors(direct: Solution, held: list[str]) -> Solution:
    """Errors that take the held values as known would be far too small."""
    if not held:
        return direct
    parameters = direct.parameters.copy()
    errors = ["se", "ci_low", "ci_high", "p", "std_se", "std_ci_low", "std_ci_high"]
    affected = parameters["lhs"].isin({path.lhs for path in direct.model.paths}) & (parameters["op"] != "=~")
    parameters.loc[affected | (parameters["op"] == DEFINITION) | parameters.index.isin(held), errors] = np.nan
    return replace(direct, parameters=parameters)


def _unlinked_covariances(pooled: Solution, table: pd.DataFrame) -> list[Relation]:
    """At their pooled values. One that an equality ties to another kind of parameter is known from it."""
    parameters, reduction = pooled.model.parameters, reduce(pooled.model)
    pairs = [set(pair.factors) for pair in unlinked_pairs(pooled.model, table, None)]
    linked = [parameter.op != COVARIANCE or set(parameter.names) not in pairs for parameter in parameters]
    return [
        replace(parameters[index], value=float(pooled.parameters["est"][str(parameters[index])]))
        for index in reduction.kept[~reduction.basis[linked].any(axis=0)]
    ]
