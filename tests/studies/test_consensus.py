import numpy as np
import pytest

from studies.quality.consensus import screen_raters, verdicts


def rows(table, attribute="a"):
    return [(rater, image, attribute, value) for (rater, image), value in np.ndenumerate(table)]


def panel(raters=20, images=60, noise=0.7, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=images) + rng.normal(size=(raters, 1)) + rng.normal(0, noise, (raters, images))


def fired(ratings):
    found = {rater: verdicts(screen) for rater, screen in screen_raters(ratings).items()}
    return {rater: [(v.rule, v.excludes) for v in rules] for rater, rules in found.items() if rules}


def test_agreement_is_the_correlation_with_the_others_and_scales_do_not_mix():
    first, second = panel(), 50 + 20 * panel(seed=1)
    expected = np.mean([np.corrcoef(t[0], t[1:].mean(axis=0))[0, 1] for t in (first, second)])
    screen = screen_raters(rows(first) + rows(second, "b"))[0]
    assert (screen.ratings, screen.agreement) == (120, pytest.approx(expected))


@pytest.mark.parametrize(("images", "excludes"), [(39, False), (40, True)])
def test_reversed_and_constant_raters_are_excluded_from_40_ratings(images, excludes):
    table = panel(images=images)
    table[0], table[1] = -table[0], 0.1
    assert fired(rows(table)) == {0: [("disagreement", excludes)], 1: [("straight_line", excludes)]}


def test_nobody_is_excluded_while_few_have_rated():
    table = panel(raters=5)
    table[0], table[1] = -table[0], 3
    assert fired(rows(table)) == {1: [("straight_line", False)]}


def test_agreement_is_unknown_where_the_others_do_not_agree():
    assert {screen.agreement for screen in screen_raters(rows(panel(noise=5))).values()} == {None}


def test_a_rare_feature_excludes_only_the_rater_who_always_sees_it():
    rng = np.random.default_rng(0)
    table = ((np.arange(60) < 3) & (rng.random((30, 60)) < 0.6)).astype(float)
    table[0] = 1
    assert fired(rows(table)) == {0: [("straight_line", True)]}


def test_a_raters_own_repeats_are_not_other_raters():
    table = panel()
    assert screen_raters(rows(table) + rows(table[:1]) * 9)[0].agreement == pytest.approx(
        screen_raters(rows(table))[0].agreement
    )


def test_no_ratings_give_no_screens():
    assert screen_raters([]) == {}
