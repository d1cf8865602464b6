import random
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest
from django.db import connection

from studies.blocks.ranking.counterbalancing import choose_orders, orders
from studies.models import Response, Trial
from studies.participation import answering, monitoring, places
from tests.support.builders import Visitor, go_idle, make_images, make_sets, open_study, opened, rating_study


def spread(counts, size):
    values = [counts[condition, position] for condition in range(size) for position in range(size)]
    return max(values) - min(values)


@pytest.mark.parametrize("size", range(2, 9))
def test_every_condition_follows_every_other_equally_often(size):
    neighbours = Counter(pair for order in orders(size) for pair in pairwise(order))
    assert len(neighbours) == size * (size - 1)
    assert len(set(neighbours.values())) == 1


@pytest.mark.parametrize(
    ("size", "sets", "each"), [(3, 120, 20), (3, 8, 8), (2, 30, 7), (5, 9, 1), (8, 20, 13)]
)
def test_positions_are_balanced_within_each_participant_and_each_set(size, sets, each):
    rng = random.Random(0)
    counts = [[0] * len(orders(size)) for _ in range(sets)]
    by_set = [Counter() for _ in range(sets)]
    for _ in range(200):
        drawn = sorted(range(sets), key=lambda index: (sum(counts[index]), rng.random()))[:each]
        own = Counter()
        for index, order in zip(drawn, choose_orders(size, [counts[i] for i in drawn], rng), strict=True):
            counts[index][order] += 1
            for tally in (own, by_set[index]):
                tally.update((condition, position) for position, condition in enumerate(orders(size)[order]))
        assert spread(own, size) <= 1
    assert max(spread(tally, size) for tally in by_set) <= 2


def test_the_papers_study_closes_itself_with_exact_coverage_despite_a_burst_and_drop_outs(project):
    study = open_study(make_sets(project, 120), target=384)
    rng = random.Random(1)

    def arrive(_):
        try:
            return Visitor(study).enrol()
        finally:
            connection.close()

    while True:
        with ThreadPoolExecutor(200) as pool:
            admitted = [visitor for visitor in pool.map(arrive, range(200)) if not visitor.refused]
        if not admitted:
            break
        assert places.holders(study).count() <= 384
        leavers = [visitor for visitor in admitted if rng.random() < 0.3]
        for person in [visitor.row for visitor in admitted if visitor not in leavers]:
            answers = [
                Response(trial=trial, answer={"order": rng.sample(range(3), 3)}, response_ms=4000)
                for trial in person.trials.all()
            ]
            Response.objects.bulk_create(answers)
            answering.finish(person)
        go_idle(leavers)

    study.refresh_from_db()
    assert study.state == "closed"
    assert study.participants.usable().count() == 384
    shown_first = defaultdict(Counter)
    for trial in Trial.objects.filter(participant__in=study.participants.usable(), block__kind="ranking"):
        shown_first[trial.plan["set"]][trial.plan["conditions"][0]] += 1
    assert [counts.total() for counts in shown_first.values()] == [64] * 120
    assert all(19 <= count <= 24 for counts in shown_first.values() for count in counts.values())


def test_attributes_are_stocked_as_they_are_needed_and_still_go_out_evenly(project):
    keys = list(project.attributes.values_list("key", flat=True)[:6])
    study = opened(rating_study(make_images(project, 10), keys, arrangement="separate", screens=4))
    slots, rated = study.blocks.last().slots, Counter()
    for number in range(1, 31):
        trials = Visitor(study).enrol().row.trials.filter(block__kind="rating")
        rated.update((trial.stimuli[0], *trial.plan["attributes"]) for trial in trials)
        assert slots.count() <= 4 * number + 10
        (covered,) = monitoring.summarise(study, "real").coverage
        assert (covered.least, covered.most) == (4 * number // 60, -(-4 * number // 60))
    assert (len(rated), set(rated.values())) == (60, {2})
