"""What a fitted model says about measuring its factors: reliability, scores and the shortest survey."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.fusion.stats.missing.normal import Patterns
from analysis.fusion.stats.sem.solution import Solution
from analysis.fusion.stats.syntax.model_text import LOADING


@dataclass(frozen=True)
class SurveyQuestion:
    factor: str
    attribute: str
    full_precision: float
    """The share of the factor's variance that all the predictors' attributes recover."""
    survey_precision: float
    loss: float


@dataclass(frozen=True)
class Survey:
    questions: list[SurveyQuestion]
    full_length: int
    outcomes: list[dict[str, str | float]]
    """For each outcome, the share of its variance predicted by all those attributes and by the survey."""


def reliabilities(solution: Solution) -> pd.DataFrame:
    """Composite reliability of each factor's standardised attributes, with reversed ones turned round."""
    rows = []
    for factor, names in solution.model.indicators.items():
        loadings = solution.parameters["std_all"][[f"{factor} {LOADING} {name}" for name in names]].to_numpy()
        signs = np.sign(loadings)
        total = signs @ solution.correlation.loc[names, names].to_numpy() @ signs
        # One attribute is taken as its factor, so nothing is known about its reliability.
        values = (
            [np.abs(loadings).sum() ** 2 / total, np.mean(loadings**2)] if len(names) > 1 else [np.nan] * 2
        )
        rows.append((factor, len(names), *values))
    return pd.DataFrame(rows, columns=["factor", "attributes", "composite_reliability", "variance_extracted"])


def factor_scores(solution: Solution, table: pd.DataFrame) -> pd.DataFrame:
    """Each image's expected standardised factors, given only the ratings it has, with standard errors."""
    attributes, factors = solution.model.attributes, list(solution.model.indicators)
    values = (table[attributes].to_numpy() - solution.means) / solution.spreads
    patterns = Patterns.of(values)
    across = solution.correlation.loc[attributes, factors].to_numpy()
    weights = patterns.precisions(solution.correlation.loc[attributes, attributes].to_numpy())[0] @ across
    scores = np.full((len(values), 2 * len(factors)), np.nan)
    for members, weight in zip(patterns.rows, weights, strict=True):
        scores[members, ::2] = np.nan_to_num(values[members]) @ weight
        scores[members, 1::2] = np.sqrt((1 - (weight * across).sum(axis=0)).clip(0))
    return pd.DataFrame(scores, table.index, [f"{factor}{end}" for factor in factors for end in ("", "_se")])


def shortest_survey(solution: Solution) -> Survey | None:
    """The attribute closest to each predictor. Without paths, every factor counts as a predictor."""
    model, correlation = solution.model, solution.correlation
    reserved = {name for outcome in model.outcomes for name in model.attributes_of(outcome)}
    predictors = list(dict.fromkeys(path.rhs for path in model.paths)) or list(model.indicators)
    chosen: dict[str, str] = {}
    for predictor in predictors:
        if names := [name for name in model.attributes_of(predictor) if name not in reserved]:
            chosen[predictor] = str(correlation[predictor][names].abs().idxmax())
    if not chosen:
        return None
    full = sorted({name for predictor in chosen for name in model.attributes_of(predictor)} - reserved)
    short = sorted(set(chosen.values()))

    def precisions(variable: str) -> tuple[float, float, float]:
        with_all, with_survey = (explained(correlation, variable, names) for names in (full, short))
        return with_all, with_survey, with_all - with_survey

    keys = ("outcome", "full_precision", "survey_precision", "loss")
    return Survey(
        [SurveyQuestion(factor, attribute, *precisions(factor)) for factor, attribute in chosen.items()],
        len(full),
        [dict(zip(keys, (outcome, *precisions(outcome)), strict=True)) for outcome in model.outcomes],
    )


def explained(correlation: pd.DataFrame, variable: str, predictors: list[str]) -> float:
    """The squared multiple correlation."""
    across = correlation[variable][predictors].to_numpy()
    return float(across @ np.linalg.pinv(correlation.loc[predictors, predictors].to_numpy()) @ across)
