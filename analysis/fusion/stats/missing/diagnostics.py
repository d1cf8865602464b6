"""Checks on a fusion: do the data sets agree, are the imputations plausible, would other ways differ?"""

from collections.abc import Mapping
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import special

from analysis.fusion.stats.links import rated_together
from analysis.fusion.stats.missing.imputation import STRIDE, impute
from analysis.fusion.stats.missing.pooling import pool
from analysis.fusion.stats.sem.fitting import Fitted
from analysis.fusion.stats.sem.solution import fit_model
from analysis.fusion.stats.syntax.model_text import COVARIANCE, INTERCEPT, ModelError

MAX_HIDDEN = 600
MAX_IMAGES_CHECKED, MIN_IMAGES_CHECKED = 5000, 200
NOTABLE_DIFFERENCE = 0.25


def shared_correlations(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Each pair of attributes that two data sets both hold, and whether they disagree on its correlation.

    They do if the difference is notable and Fisher's test rejects it after Bonferroni's correction.
    """
    rows = []
    summaries = {name: (table.corr(), rated_together(table)) for name, table in tables.items()}
    for (first, (r1, n1)), (second, (r2, n2)) in combinations(summaries.items(), 2):
        for a, b in combinations([name for name in r1.columns if name in r2], 2):
            if min(n1[a][b], n2[a][b]) > 3:
                error = (1 / (n1[a][b] - 3) + 1 / (n2[a][b] - 3)) ** 0.5
                z = np.diff(np.arctanh(np.clip([r1[a][b], r2[a][b]], -0.999999, 0.999999)))[0] / error
                rows.append((a, b, first, r1[a][b], second, r2[a][b], 2 * special.ndtr(-abs(z))))
    columns = ["attribute", "other", "first_data_set", "first_r", "second_data_set", "second_r", "p"]
    table = pd.DataFrame(rows, columns=columns)
    table["difference"] = (table["first_r"] - table["second_r"]).abs()
    table["disagree"] = (table["p"] * len(table) < 0.05) & (table["difference"] > NOTABLE_DIFFERENCE)
    return table.sort_values(["disagree", "difference"], ascending=False)


def imputed_distributions(
    table: pd.DataFrame, completed: np.ndarray, ranges: Mapping[str, tuple[float, float]]
) -> pd.DataFrame:
    """Observed against imputed values of each attribute, and the missing information in its mean."""
    means = pool(
        completed.mean(axis=1), completed.var(axis=1, ddof=1) / len(table), complete_df=len(table) - 1
    )
    rows = []
    for index, name in enumerate(table.columns):
        observed, imputed = table[name].dropna(), completed[:, table[name].isna(), index]
        if imputed.size:
            outside = np.mean((imputed < ranges[name][0]) | (imputed > ranges[name][1]))
            moments = (observed.mean(), observed.std(), imputed.mean(), imputed.std())
            rows.append((name, len(observed), imputed.shape[1], *moments, outside, means["fmi"][index]))
    columns = "attribute observed imputed observed_mean observed_sd imputed_mean imputed_sd outside_range fmi"
    return pd.DataFrame(rows, columns=columns.split())


def hidden_value_recovery(
    table: pd.DataFrame, *, ridge_share: float, rng: np.random.Generator
) -> pd.DataFrame:
    """Hide one rating from each of up to a fifth of the images, impute, and compare with what was hidden.

    Errors are in standard deviations. This cannot check pairs of attributes never rated together.
    """
    # Beyond a few thousand images, more would slow the check and hardly change it.
    truth = table.to_numpy()[rng.permutation(len(table))[:MAX_IMAGES_CHECKED]]
    if (~np.isnan(truth)).sum(axis=0).min() < MIN_IMAGES_CHECKED:
        truth = table.to_numpy()
    seen = ~np.isnan(truth)
    eligible = np.flatnonzero(seen.sum(axis=1) > 1)
    rows = rng.choice(eligible, min(MAX_HIDDEN, len(eligible) // 5), replace=False)
    columns = (rng.random(seen[rows].shape) * seen[rows]).argmax(axis=1)
    values = truth.copy()
    values[rows, columns] = np.nan
    count = 20
    draws = impute(values, count=count, rng=rng, ridge_share=ridge_share, thinning=STRIDE).tables[
        :, rows, columns
    ]
    hidden, spread = truth[rows, columns], np.nanstd(truth, axis=0)[columns]
    misses = draws.mean(axis=0) - hidden
    margins = special.stdtrit(count - 1, 0.975) * draws.std(axis=0, ddof=1) * (1 + 1 / count) ** 0.5
    cells = pd.DataFrame(
        {
            "attribute": table.columns[columns],
            "rmse": (misses / spread) ** 2,
            "rmse_of_mean": ((np.nanmean(values, axis=0)[columns] - hidden) / spread) ** 2,
            "coverage": np.abs(misses) <= margins,
        }
    )
    groups = pd.concat([cells.assign(attribute="(all)"), cells]).groupby("attribute")
    result = groups.mean().assign(hidden=groups.size())
    result[["rmse", "rmse_of_mean"]] **= 0.5
    return result.reset_index()


def other_estimates(
    fitted: Fitted, table: pd.DataFrame, sources: Mapping[str, pd.DataFrame]
) -> tuple[pd.DataFrame, dict[str, str]]:
    """Standardised estimates by each route, and the status of each route that gave none.

    A data set alone is fitted with the part of the model that it can measure.
    """
    model, parameters = fitted.solution.model, fitted.solution.parameters
    signs = {str(name): float(np.copysign(1, value)) for name, value in parameters["std_all"].items()}
    routes = {"mean imputation": (model, table.fillna(table.mean()))}
    if len(sources) > 1:
        routes |= {
            f"{name} alone": (model.restricted_to(part.columns, signs), part)
            for name, part in sources.items()
        }
    variances = (parameters["op"] == COVARIANCE) & (parameters["lhs"] == parameters["rhs"])
    estimates = parameters.loc[~variances & (parameters["op"] != INTERCEPT), ["lhs", "op", "rhs"]]
    estimates = estimates.assign(pooled=parameters["std_all"], fiml=fitted.direct_estimates)
    failures = {"FIML": fitted.direct_error.status} if fitted.direct_error else {}
    for route, (part_model, part) in routes.items():
        try:
            if len(part_model.attributes) < 2:
                raise ModelError("unidentified", "It holds too little of the model.")
            estimates[route] = fit_model(part_model, part)[0].parameters["std_all"]
        except ModelError as error:
            failures[route] = error.status
    return estimates, failures
