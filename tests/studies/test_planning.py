import pytest

from cogsite.errors import InputError
from studies.planning import Cost, plan_cost, plan_ranking, plan_rating_difference, plan_reliability

RANKING = {"ratio": 0.42, "set_size": 3, "sets": 120, "sets_per_participant": 20}


@pytest.mark.parametrize(("effect", "participants"), [(0.2, 199), (0.5, 34), (0.8, 15)])
def test_without_variation_between_sets_it_is_the_paired_t_test(effect, participants):
    plan = plan_rating_difference(
        difference=effect, sets=999, sets_per_participant=999, rating_sd=1e-6, participant_sd=1, set_sd=0
    )
    assert plan.participants == participants


def test_says_when_only_more_sets_will_do_and_how_many():
    few = RANKING | {"sets": 8, "sets_per_participant": 8}
    plan = plan_ranking(**few)
    assert plan.participants is None
    assert f"at least {plan.fewest_sets} sets" in plan.message
    assert plan_ranking(**few | {"sets": plan.fewest_sets}).power >= 0.8
    assert plan_ranking(**few | {"sets": plan.fewest_sets - 1}).participants is None


def test_correcting_for_more_tests_takes_more_participants():
    assert plan_ranking(**RANKING, tests=9).participants > plan_ranking(**RANKING).participants


@pytest.mark.parametrize(
    "wrong",
    [{"ratio": 1 / 3}, {"ratio": float("nan")}, {"sets_per_participant": 121}, {"power": 1}, {"set_sd": -1}],
)
def test_refuses_impossible_plans(wrong):
    with pytest.raises(InputError):
        plan_ranking(**RANKING | wrong)


@pytest.mark.parametrize(("each", "participants"), [(50, 64), (1000, 16)])
def test_reliability_needs_enough_ratings_and_enough_different_raters(each, participants):
    plan = plan_reliability(
        images=100, attributes=2, single_rater=0.2, target=0.8, ratings_per_participant=each
    )
    assert (plan.participants, plan.ratings_each) == (participants, 16)


def test_pays_the_excluded_but_not_those_who_drop_out():
    cost = plan_cost(
        participants=90, minutes=10, hourly_pay=11, platform_fee=0.25, drop_out=0.2, excluded=0.1
    )
    assert cost == Cost(recruited=125, paid=100, reward=1.84, rewards=184, fees=46, total=230)
