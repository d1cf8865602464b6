"""How many participants a study needs, and what they cost.

Participants and sets both repeat, so an estimate's variance has three parts: one that more participants
shrink, one that only more sets shrink, and one that more answers shrink. Power is that of the two-sided
t test in the reports, whose degrees of freedom come from the fewer of participants and sets.
"""

import math
from bisect import bisect_left
from dataclasses import dataclass, replace

from cogsite.errors import InputError

MAX_PARTICIPANTS = 100_000
MAX_SETS = 100_000
MAX_LOGIT_SD = 5


@dataclass(frozen=True)
class PowerPlan:
    participants: int | None
    """Usable participants needed, or None where no number is enough with these sets."""
    power: float
    """With that many participants, or else the most that these sets allow."""
    fewest_sets: int | None
    """The fewest sets with which some number of participants is enough; None if the effect is too small."""
    message: str


@dataclass(frozen=True)
class CoveragePlan:
    participants: int
    ratings_each: int
    """Ratings for each image and attribute."""


@dataclass(frozen=True)
class Cost:
    recruited: int
    """People who must start, to leave enough after drop-out."""
    paid: int
    reward: float
    """For one participant, before the fee."""
    rewards: float
    fees: float
    total: float


@dataclass(frozen=True)
class _Test:
    effect: float
    participant_variance: float
    set_variance: float
    answer_variance: float
    sets: int
    sets_per_participant: int
    alpha: float

    def power(self, participants: int) -> float:
        from scipy.special import nctdtr, stdtrit

        answers = participants * min(self.sets_per_participant, self.sets)
        sets = min(self.sets, answers)
        variance = (
            self.participant_variance / participants
            + self.set_variance / sets
            + self.answer_variance / answers
        )
        df = min(participants, sets) - 1
        shift, critical = abs(self.effect) / math.sqrt(variance), stdtrit(df, 1 - self.alpha / 2)
        missed = float(nctdtr(df, shift, critical))
        # SciPy gives NaN where the chance of a miss underflows.
        return 1.0 if math.isnan(missed) else 1 - missed


def plan_ranking(
    *,
    ratio: float,
    set_size: int,
    sets: int,
    sets_per_participant: int,
    participant_sd: float = 0.5,
    set_sd: float = 0.5,
    power: float = 0.8,
    alpha: float = 0.05,
    tests: int = 1,
) -> PowerPlan:
    """Participants to tell a condition's `ratio` of one rank from chance. The SDs are in logits.

    `alpha` is shared among `tests`. The report corrects for `set_size ** 2` of them.
    """
    _require(set_size >= 2, "A set needs at least two images.")
    _require(0.01 <= ratio <= 0.99, "The expected ratio must be between 0.01 and 0.99.")
    chance = 1 / set_size
    _require(not math.isclose(ratio, chance), f"The expected ratio must differ from chance, {chance:.3f}.")
    for sd in (participant_sd, set_sd):
        _require(0 <= sd <= MAX_LOGIT_SD, f"A standard deviation in logits must be 0 to {MAX_LOGIT_SD}.")
    by_participant, by_set = _ratio_variances(ratio, participant_sd, set_sd)
    binomial = ratio * (1 - ratio)
    # The test is on the logit scale, where a standard error is that of the ratio over p (1 - p).
    effect = math.log(ratio / (1 - ratio) * (set_size - 1)) * binomial
    rest = binomial - by_participant - by_set
    test = _Test(effect, by_participant, by_set, rest, sets, sets_per_participant, alpha)
    return _plan(test, power, tests)


def plan_rating_difference(
    *,
    difference: float,
    sets: int,
    sets_per_participant: int,
    rating_sd: float,
    participant_sd: float,
    set_sd: float,
    power: float = 0.8,
    alpha: float = 0.05,
    tests: int = 1,
) -> PowerPlan:
    """Participants to find a `difference` between two conditions, each rating both images of their sets.

    All are in scale points. `rating_sd` is the noise in one rating; `participant_sd` and `set_sd` are
    how much the difference itself varies from one participant, or one set, to the next.
    """
    _require(0 < abs(difference) < math.inf, "The expected difference must be a number other than 0.")
    _require(0 < rating_sd < math.inf, "The standard deviation of a rating must be above 0.")
    for sd in (participant_sd, set_sd):
        _require(0 <= sd < math.inf, "A standard deviation must be 0 or more.")
    noise = 2 * rating_sd**2
    test = _Test(difference, participant_sd**2, set_sd**2, noise, sets, sets_per_participant, alpha)
    return _plan(test, power, tests)


def plan_coverage(
    *, images: int, attributes: int, ratings_each: int, ratings_per_participant: int
) -> CoveragePlan:
    """Participants to give every image `ratings_each` ratings on every attribute, by different people."""
    counts = (images, attributes, ratings_each, ratings_per_participant)
    _require(min(counts) >= 1, "The numbers of images, attributes and ratings must each be at least 1.")
    participants = math.ceil(images * attributes * ratings_each / ratings_per_participant)
    return CoveragePlan(max(participants, ratings_each), ratings_each)


def plan_reliability(
    *, images: int, attributes: int, single_rater: float, target: float, ratings_per_participant: int
) -> CoveragePlan:
    """Participants for image means of `target` reliability, given the ICC of a single rater."""
    return plan_coverage(
        images=images,
        attributes=attributes,
        ratings_each=raters_needed(single_rater=single_rater, target=target),
        ratings_per_participant=ratings_per_participant,
    )


def raters_needed(*, single_rater: float, target: float) -> int:
    """Raters per image for their mean to reach `target`, by the Spearman-Brown formula."""
    _require(0 < single_rater <= 1, "The reliability of one rater must be above 0 and at most 1.")
    _require(0 < target < 1, "The target reliability must be between 0 and 1.")
    return max(1, _whole(target * (1 - single_rater) / (single_rater * (1 - target))))


def plan_cost(
    *,
    participants: int,
    minutes: float,
    hourly_pay: float,
    platform_fee: float = 0.0,
    drop_out: float = 0.0,
    excluded: float = 0.0,
) -> Cost:
    """The cost of this many usable participants. The last three arguments are shares, such as 0.3.

    Those who `drop_out` are not paid. Those who finish and are then `excluded` are paid and replaced.
    """
    _require(participants >= 1, "The number of participants must be at least 1.")
    _require(0 < minutes < math.inf, "The study must take more than 0 minutes.")
    _require(0 <= hourly_pay < math.inf, "The hourly pay must be 0 or more.")
    _require(0 <= platform_fee <= 1, "The platform's fee must be between 0 and 100% of the reward.")
    for share in (drop_out, excluded):
        _require(0 <= share < 1, "The shares who drop out or are excluded must be from 0 to below 100%.")
    paid = _whole(participants / (1 - excluded))
    # Rounded up to the cent, so that nobody earns less than the hourly pay.
    reward = _whole(hourly_pay * minutes / 60 * 100) / 100
    rewards = round(paid * reward, 2)
    fees = round(rewards * platform_fee, 2)
    return Cost(_whole(paid / (1 - drop_out)), paid, reward, rewards, fees, round(rewards + fees, 2))


def _plan(test: _Test, power: float, tests: int) -> PowerPlan:
    _require(test.sets >= 2, "At least two sets are needed to say anything about other sets.")
    _require(1 <= test.sets_per_participant <= test.sets, f"Each participant must see 1 to {test.sets} sets.")
    _require(0 < test.alpha < 0.5, "Alpha must be between 0 and 0.5.")
    _require(test.alpha < power < 1, "The power must be above alpha and below 1.")
    _require(tests >= 1, "The number of tests must be at least 1.")
    test = replace(test, alpha=test.alpha / tests)

    sets = bisect_left(
        range(MAX_SETS + 1), power, lo=2, key=lambda n: replace(test, sets=n).power(MAX_PARTICIPANTS)
    )
    fewest_sets = sets if sets <= MAX_SETS else None
    participants = bisect_left(range(MAX_PARTICIPANTS + 1), power, lo=2, key=test.power)
    if participants <= MAX_PARTICIPANTS:
        reached = test.power(participants)
        message = f"{participants:,} usable participants give {reached:.0%} power with {test.sets:,} sets."
        return PowerPlan(participants, reached, fewest_sets, message)
    most = test.power(MAX_PARTICIPANTS)
    remedy = f"Use at least {sets:,} sets." if fewest_sets else "The effect is too small to find."
    message = (
        f"No number of participants is enough with {test.sets:,} sets: "
        f"even {MAX_PARTICIPANTS:,} give only {math.floor(most * 100)}% power. {remedy}"
    )
    return PowerPlan(None, most, fewest_sets, message)


def _ratio_variances(ratio: float, participant_sd: float, set_sd: float) -> tuple[float, float]:
    """The variances of participants' and of sets' own ratios, in a logistic model that averages `ratio`."""
    import numpy as np
    from scipy.optimize import brentq
    from scipy.special import expit

    nodes, weights = np.polynomial.hermite_e.hermegauss(60)
    weights /= weights.sum()
    effects = np.add.outer(participant_sd * nodes, set_sd * nodes)
    intercept = brentq(lambda b: weights @ expit(b + effects) @ weights - ratio, -50, 50)
    excess = expit(intercept + effects) - ratio
    return float(weights @ (excess @ weights) ** 2), float(weights @ (weights @ excess) ** 2)


def _whole(value: float) -> int:
    """Rounded up, but not for a floating-point error."""
    return math.ceil(round(value, 9))


def _require(holds: bool, message: str) -> None:
    if not holds:
        raise InputError(message)
