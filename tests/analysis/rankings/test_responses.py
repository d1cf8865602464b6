import pytest

from analysis.rankings.stats.estimates import estimate_rankings
from analysis.rankings.tables.reading import read_rankings
from cogsite.errors import InputError


def read(*lines, **options):
    return read_rankings("\n".join(lines).encode(), name="r.csv", **options)


def select(*lines, **options):
    return read(*lines, **options).responses


def test_uses_included_main_trials_only():
    table = read(
        "participant,participant_kind,included,trial_kind,first,second,third",
        *(f"p1,real,{yes},Main,a,b," for yes in ("true", "TRUE", "1", "yes")),
        *(f"p1,real,true,{kind},x,y,z" for kind in ("practice", "check", "repeat")),
        "p2,real,FALSE,main,x,y,z",
        "p3,preview,true,main,x,y,z",
        "p4,real,true,main,,,",
    )
    assert table.responses.trials.ranked.tolist() == [[0, 1]] * 4
    assert table.responses.trials.participant_count == 1
    assert table.left_out == dict.fromkeys(
        ["preview", "not included", "practice", "check", "repeat", "unanswered"], 1
    )
    assert not table.simulated


def test_rater_stands_for_participant():
    assert select("rater,first,second", "1,a,b", "01,a,b").trials.participant_count == 2


def test_orders_items_as_asked_and_then_naturally():
    lines = ("first,second,third,fourth", "i10,cog_minus,i9,cog_plus")
    assert select(*lines).trials.items == ["cog_plus", "cog_minus", "i9", "i10"]
    assert select(*lines, item_order=["i10", "absent"]).trials.items == ["i10", "cog_minus", "cog_plus", "i9"]


def test_position_bias_follows_the_screen_and_skips_trials_without_it():
    trials = select(
        "first,second,third,shown_1,shown_2,shown_3", "a,b,c,c,a,b", "b,a,,a,b,", "c,b,a,a,c,b", "a,b,c,,,"
    ).trials
    first = estimate_rankings(trials).positions.query("rank == 1")
    assert first[["position", "count", "trials"]].to_numpy().tolist() == [
        ["1", 0, 3],
        ["2", 3, 3],
        ["3", 0, 2],
    ]
    assert first["chance"].tolist() == pytest.approx([7 / 18, 7 / 18, 1 / 3])


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["first,second"], "it has no rows"),
        (["included,first,second", "no,a,b"], "all rows were left out .1 not included"),
        (["participant_kind,first,second", "real,a,b", "simulated,a,b"], "mixes real.*line 2.*line 3"),
        (["included,first,second", "yes,a,b", "maybe,a,b"], 'line 3: included is "maybe"'),
        (["trial_kind,first,second", ",a,b"], "line 2: trial_kind is empty"),
        (["first,second,third", "a,b,c", "a,,c"], "line 3.*no rank skipped"),
        (["first,second,third", "a,b,a"], "line 2.*only one rank"),
        (["first,second,fourth", "a,b,c"], 'none named "third"'),
        (["first,second,ninth", "a,b,c"], "at most eight"),
        (["set,first,second", "s,a,b", ",a,b"], "line 3: set is empty"),
        (["first,second,shown_1,shown_2", "a,b,a,c"], "line 2.*must be the items shown"),
        (["first,second,shown_1,shown_2,shown_3", "a,b,a,b,c"], "line 2.*must be the items shown"),
    ],
)
def test_refuses_what_it_cannot_read_safely(lines, message):
    with pytest.raises(InputError, match=message):
        select(*lines)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["first,second,third", "a,none,b"], "stands for no item"),
        (["set,first,second", "Set 1,a,b", "set 1,a,b"], "count as different sets"),
        (["first,second", "a,b", "A,b"], "count as different items"),
        (["first,second", "a,b", "\uff41.,b"], "count as different items"),
        (["first,second", "1,2", "2,1.0"], "count as different items"),
        (["block,first,second", "x,a,b", "y,a,b"], "are pooled"),
        (["participant,trial,first,second", "p,1,a,b", "p,1,a,b"], "first on line 3"),
        (["first,second", "a,b"], "names no participants"),
        (["participant,first,second", "p,a,b"], "one participant"),
        (["set,first,second", "s,a,b"], "one set"),
        (["set,first,second", "s,a,b", "t,a,c"], "in one set only"),
        (["set,first,second", "s,a,b", "t,a,b"], "only 2 sets"),
        (["first,second", "a,b"], "exactly 0% or 100%"),
    ],
)
def test_warns(lines, message):
    responses = select(*lines)
    assert message in " ".join(responses.warnings + estimate_rankings(responses.trials).warnings)
