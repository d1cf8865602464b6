"""Rubin's (1987) rules, with the degrees of freedom of Barnard and Rubin (1999)."""

import numpy as np
import pandas as pd
from scipy import special


def pool(estimates: np.ndarray, variances: np.ndarray, *, complete_df: float) -> pd.DataFrame:
    """From (imputation, quantity) arrays, each quantity's est, se, df, fmi, ci_low, ci_high and p."""
    count = len(estimates)
    between = (1 + 1 / count) * estimates.var(axis=0, ddof=1)
    total = variances.mean(axis=0) + between
    varies = variances.mean(axis=0) > 0
    share = np.divide(between, total, out=np.zeros_like(total), where=varies)
    observed_df = (complete_df + 1) / (complete_df + 3) * complete_df * (1 - share)
    df = 1 / (share**2 / (count - 1) + 1 / observed_df)
    missing_information = np.where(varies, share + (1 - share) * 2 / (df + 3), np.nan)
    table = inference(estimates.mean(axis=0), np.sqrt(total) * varies, df)
    return table.assign(df=np.where(varies, df, np.nan), fmi=missing_information)


def inference(estimate: np.ndarray, se: np.ndarray, df: np.ndarray | float = np.inf) -> pd.DataFrame:
    """95% intervals and two-sided tests against zero. A quantity with no error has no test."""
    margin = special.stdtrit(df, 0.975) * se
    p = 2 * special.stdtr(df, -np.abs(estimate) / np.where(se > 0, se, np.nan))
    return pd.DataFrame(
        {"est": estimate, "se": se, "ci_low": estimate - margin, "ci_high": estimate + margin, "p": p}
    )
