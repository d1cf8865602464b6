import numpy as np
import pytest

from analysis.fusion.stats.missing.augmentation import Chain
from analysis.fusion.stats.missing.imputation import INDEPENDENT, MIN_THINNING, impute
from analysis.fusion.stats.missing.normal import standardise
from cogsite.errors import InputError


def ratings(rows, seed=0):
    rng = np.random.default_rng(seed)
    return 50 + 10 * (rng.standard_normal((rows, 1)) + 0.7 * rng.standard_normal((rows, 5)))


def fusion_pattern(rows=1000):
    values = ratings(rows)
    values[: rows // 2, 3] = values[rows // 2 :, 4] = np.nan
    return values


def test_observed_values_never_change_and_the_seed_fixes_the_rest():
    values = fusion_pattern()
    values[np.random.default_rng(1).random(values.shape) < 0.05] = np.nan
    first, again, other = (
        impute(values, count=3, rng=np.random.default_rng(s), thinning=10) for s in (1, 1, 2)
    )
    seen = ~np.isnan(values)
    assert np.isfinite(first.tables).all()
    assert (first.tables[:, seen] == values[seen]).all()
    assert (first.tables == again.tables).all()
    assert (first.tables[:, ~seen] != other.tables[:, ~seen]).all()


def test_gaps_that_depend_on_another_attribute_are_filled_without_bias():
    whole = ratings(4000)
    values, gaps = whole.copy(), whole[:, 0] > 50
    values[gaps, 1] = np.nan
    tables = impute(values, count=20, rng=np.random.default_rng(0)).tables
    assert whole[:, 1].mean() - np.nanmean(values[:, 1]) > 5
    assert tables[:, :, 1].mean() == pytest.approx(whole[:, 1].mean(), abs=0.6)
    assert tables[:, :, 1].std() == pytest.approx(whole[:, 1].std(), rel=0.04)


def test_compressed_rows_give_the_exact_posterior_of_a_regression():
    """With one incomplete column, its residual variance has a known inverse chi-square posterior."""
    values = standardise(ratings(60))[0]
    values[30:, 4] = np.nan
    design = np.c_[np.ones(30), values[:30, :4]]
    residual = np.linalg.lstsq(design, values[:30, 4], rcond=None)[1][0]
    chain, precisions = Chain(values, ridge=0, rng=np.random.default_rng(0)), []
    for _ in range(4000):
        chain.advance(3)
        precisions.append(np.linalg.inv(chain.covariance)[4, 4] * residual)
    assert np.mean(precisions) == pytest.approx(29, rel=0.02)
    assert np.var(precisions) == pytest.approx(2 * 29, rel=0.1)


def test_a_slow_chain_is_thinned_more():
    values = ratings(1000)
    values[15:, 4] = np.nan
    result = impute(values, count=20, rng=np.random.default_rng(0), ridge_share=0.001)
    assert result.thinning > MIN_THINNING
    assert result.remaining_autocorrelation < INDEPENDENT


def test_the_papers_prior_stops_when_it_collapses():
    values = fusion_pattern(100)
    with pytest.raises(InputError, match="ridge prior"):
        impute(values, count=20, rng=np.random.default_rng(0), ridge_share=0)
    assert np.isfinite(impute(values, count=20, rng=np.random.default_rng(0)).tables).all()
