from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import roc_auc_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVR

from analysis.features.learners import Examples, Method, fit_learner, held_out_scores
from analysis.features.ridge import PENALTIES, ridge_path
from analysis.features.svm import kernel_sum, late_fusion
from analysis.prediction.calibration import ClassCurve, RatingMargin
from analysis.prediction.evaluation import Evaluation, statistics
from analysis.prediction.targets import Target

WEIGHTS = {"a": 0.7, "b": 0.3}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def examples(rng):
    features = {"a": rng.normal(size=(80, 3)), "b": rng.normal(5, 9, size=(80, 2))}
    values = 10 + features["a"][:, :1] + features["b"][:, :1] / 9 + rng.normal(0, 0.2, (80, 1))
    return Examples(features, values, [False], np.arange(80))


def test_left_out_predictions_equal_refitting_without_each_group(rng):
    matrix, values, groups = (
        rbf_kernel(rng.normal(size=(30, 4))),
        rng.normal(size=(30, 2)),
        rng.integers(0, 12, 30),
    )
    held_out = ridge_path(matrix, values, groups)[1]
    for out in (groups == group for group in set(groups)):
        refit = KernelRidge(PENALTIES[3], kernel="precomputed").fit(
            matrix[np.ix_(~out, ~out)] + 1, values[~out]
        )
        assert held_out[3, out] == pytest.approx(refit.predict(matrix[np.ix_(out, ~out)] + 1))


@pytest.mark.parametrize("learner", [late_fusion, kernel_sum])
def test_fusion_equals_scikit_learns_machines_with_the_chosen_settings(examples, learner):
    trained = fit_learner(Method(list(WEIGHTS), partial(learner, WEIGHTS)), examples, 0)
    chosen, values = trained.expansions[0].choices, examples.values[:, 0]

    def kernel(name, prefix=""):
        rows = (examples.features[name] - examples.features[name].mean(0)) / examples.features[name].std(0)
        return rbf_kernel(rows, gamma=chosen[f"{prefix}gamma"] / rows.shape[1])

    def fitted(matrix, prefix=""):
        model = SVR(kernel="precomputed", C=chosen[f"{prefix}cost"], epsilon=chosen[f"{prefix}epsilon"])
        return values.mean() + values.std() * model.fit(
            matrix, (values - values.mean()) / values.std()
        ).predict(matrix)

    if learner is late_fusion:
        expected = sum(
            weight * fitted(kernel(name, f"{name}: "), f"{name}: ") for name, weight in WEIGHTS.items()
        )
    else:
        expected = fitted(sum(weight * kernel(name) for name, weight in WEIGHTS.items()))
    assert trained.scores(trained.distances(examples.features))[:, 0] == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("space", ["natural", "weird", "hog_words", "patch_codes"])
def test_an_images_score_owes_nothing_to_its_own_fold(rng, space):
    widths = {"natural": 72, "gist": 20, "pooled_sift": 20, "hog_blocks": 225 * 4, "miniature": 64 * 64 * 3}
    features = {name: rng.random((20, width), np.float32) * 255 for name, width in widths.items()}
    examples = Examples(features, rng.normal(size=(20, 1)), [False], np.arange(20))
    method, folds = Method([space], partial(kernel_sum, {space: 1})), np.arange(20) % 2
    before = held_out_scores(method, examples, folds, 0)
    examples.values[::2] += 50 * rng.normal(size=(10, 1))
    for values in features.values():
        values[2::2] *= rng.random(values[2::2].shape, np.float32)
    after = held_out_scores(method, examples, folds, 0)
    assert after[0] == pytest.approx(before[0], abs=1e-5)
    assert not np.allclose(after[1], before[1])


def test_statistics_match_the_libraries_with_ties_and_repeats(rng):
    ratings = rng.integers(1, 8, 60).astype(float)
    scores, counts = np.round(ratings + rng.normal(0, 2, 60)), rng.integers(0, 4, (3, 60))
    found = statistics(scores, ratings, 4, counts)
    for sample, times in enumerate(counts):
        drawn_scores, drawn_ratings = np.repeat(scores, times), np.repeat(ratings, times)
        assert found["spearman"][sample] == pytest.approx(spearmanr(drawn_scores, drawn_ratings)[0])
        assert found["auc"][sample] == pytest.approx(roc_auc_score(drawn_ratings > 4, drawn_scores))


def test_copies_within_a_group_do_not_narrow_an_interval(rng):
    ratings = rng.normal(size=50)
    scores = ratings + rng.normal(size=50)

    def interval(copies):
        groups = np.repeat(np.arange(50), copies)
        table, folds = pd.DataFrame({"y": ratings[groups]}), groups % 5
        evaluation = Evaluation([Target("y", False, 0)], table, groups, folds, {"m": scores[groups, None]}, 0)
        return evaluation.performance[["ci_low", "ci_high"]].to_numpy()

    assert interval(4) == pytest.approx(interval(1))


def test_the_margin_covers_95_percent_of_new_ratings(rng):
    covered = [
        np.mean(np.abs(rng.normal(size=500)) <= RatingMargin.fit(np.zeros(99), rng.normal(size=99)).margin)
        for _ in range(200)
    ]
    assert np.mean(covered) == pytest.approx(0.95, abs=0.005)


def test_the_class_curve_recovers_a_known_chance(rng):
    scores = rng.normal(size=4000)
    classes = (rng.random(4000) < 1 / (1 + np.exp(1 - 2 * scores))).astype(float)
    chance, low, high = ClassCurve.fit(scores, classes).estimates(np.array([0.5]))
    assert 0.44 < low < chance < high < 0.56
    assert low < 0.5 < high
