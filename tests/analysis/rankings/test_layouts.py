"""Tables of rankings as people have them."""

import io
import json
from collections import Counter
from itertools import cycle, islice, permutations

import pytest
from django.core.management import call_command

from analysis.management.commands.analyse import Command
from analysis.rankings.tables.reading import read_rankings
from cogsite.common.wording import naming_flags
from studies.tables import Declarations, Refusal

ITEMS = ["sharp", "soft", "warm", "cool"]
ORDERS = list(islice(cycle(permutations(ITEMS)), 30))
PLACES = "first,second,third,fourth"
RANKS = [[order.index(item) + 1 for item in ITEMS] for order in ORDERS]
SHORT = [order if number % 3 else order[:2] for number, order in enumerate(ORDERS)]
# Each is shown first in half of the trials, and sharp wins 18 of the 20.
PAIRS = [("soft", "sharp") if number % 2 else ("sharp", "soft") for number in range(20)]
WINNERS = ["sharp"] * 18 + ["soft"] * 2
QUALTRICS = (
    "ResponseId,Status,Finished,{}\nResponse ID,Response Type,Finished,a,b,c,d\n"
    + ",".join(['"{{""ImportId"": ""x""}}"'] * 7)
    + "\nR_x,Survey Preview,True,{}"
)


def text(header, rows):
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)])


def by_rater(rows):
    return [[f"p{number // 3}", *row] for number, row in enumerate(rows)]


def read(table, **declared):
    given = {option: [entry] if isinstance(entry, str) else entry for option, entry in declared.items()}
    with naming_flags():
        return read_rankings(table.encode(), name="r.csv", declared=Declarations.parse(given))


def orders(table, **declared):
    trials = read(table, **declared).responses.trials
    return [tuple(trials.items[item] for item in row if item >= 0) for row in trials.ranked]


def pairs(header, choice):
    rows = [[*pair, choice(pair, winner)] for pair, winner in zip(PAIRS, WINNERS, strict=True)]
    return text(f"participant,{header}", by_rater(rows))


def coded(if_a, if_b):
    return lambda pair, winner: if_a if winner == pair[0] else if_b


@pytest.mark.parametrize("header", ["participant_id", "Subject ID", "workerId", "observer", "PROLIFIC_PID"])
def test_clusters_by_a_rater_column_under_its_usual_headers(header):
    assert read(text(f"{header},{PLACES}", by_rater(ORDERS))).responses.trials.participant_count == 10


def test_reads_a_column_of_ranks_for_each_item_beside_other_numbers():
    rows = [
        [number + 1, *row, 20 + number // 3, 900 + number**2] for number, row in enumerate(by_rater(RANKS))
    ]
    table = text(f",participant,{','.join(ITEMS)},age,rt", rows)
    assert orders(table) == ORDERS
    kept = read(table).account.kept()
    assert kept["layout"] == "items"
    assert {"role": "ranks", "columns": ITEMS} in kept["roles"]
    assert {"why": "holds no ranks", "columns": ["column 1", "age", "rt"]} in kept["columns_left_out"]


@pytest.mark.parametrize(("blank", "declared"), [("", {}), ("NA", {}), (0, {}), (-99, {"no_answer": "-99"})])
def test_an_item_may_have_no_rank(blank, declared):
    rows = [[order.index(item) + 1 if item in order else blank for item in ITEMS] for order in SHORT]
    assert orders(text(",".join(ITEMS), rows), **declared) == SHORT


def test_reads_ranks_with_exponents():
    assert orders(text(",".join(ITEMS), [[f"{rank * 10}e-01" for rank in row] for row in RANKS])) == ORDERS


def test_ranks_that_start_at_zero_must_be_declared():
    table = text(",".join(ITEMS), [[rank - 1 for rank in row] for row in RANKS])
    with pytest.raises(Refusal, match=r"--scale 0\.\.3.*--no-answer 0"):
        read(table)
    assert orders(table, scale="0..3") == ORDERS
    assert orders(table, no_answer="0") == [order[1:] for order in ORDERS]


def test_reads_a_row_for_each_item():
    rows = [
        [f"p{number // 3}", number % 3, item, rank]
        for number, ranks in enumerate(RANKS)
        for item, rank in zip(ITEMS, ranks, strict=True)
    ]
    assert orders(text("rater,trial,image,rank", rows)) == ORDERS
    with pytest.raises(Refusal, match=r"line 6.*ranked before.*HEADER=trial"):
        read(text("rater,round,image,rank", rows))


@pytest.mark.parametrize("header", ["count", "n", "Freq"])
def test_counted_rankings_stand_for_that_many_trials(header):
    counts = {("sharp", "soft"): 90, ("soft", "sharp"): 10, ("sharp", "warm"): 200, ("cool", "warm"): 0}
    table = text(f"first,second,{header}", [[*order, count] for order, count in counts.items()])
    assert Counter(orders(table)) == +Counter(counts)
    assert read(table).responses.trials.items == ["sharp", "soft", "warm"]


def test_counts_go_with_ranks_and_keep_their_participants():
    trials = read("rater,a,b,count\np,1,2,3\nq,2,1,2").responses.trials
    assert trials.ranked[:, 0].tolist() == trials.clusters.participant.tolist() == [0, 0, 0, 1, 1]


@pytest.mark.parametrize(
    ("header", "choice", "declared"),
    [
        ("first,second,winner", lambda pair, winner: winner, {}),
        ("shown_1,shown_2,chosen", lambda pair, winner: winner, {}),
        ("first,second,Gewinner", lambda pair, winner: winner, {"column": "Gewinner=winner"}),
        ("condition_A,condition_B,is_A_selected", coded(1, 0), {}),
        ("first,second,is_A_selected", coded("TRUE", "FALSE"), {}),
        ("item_a,item_b,b_chosen", coded("0.0", "1.000e+00"), {}),
        ("item_1,item_2,choice", coded(1, 2), {}),
        ("left_image,right_image,response", coded("Left", "Right"), {}),
        ("left,right,response", coded("f", "j"), {"answer": ["f=1", "j=2"]}),
        ("condition_1,condition_2,selection", coded(0, 1), {"column": "selection=b_chosen"}),
    ],
)
def test_the_winner_of_a_pair_comes_first(header, choice, declared):
    assert [order[0] for order in orders(pairs(header, choice), **declared)] == WINNERS
    if declared:
        with pytest.raises(Refusal, match=f"--{next(iter(declared))}"):
            read(pairs(header, choice))


def test_reads_winners_and_losers():
    assert orders("loser,winner\na,b\nc,a") == [("b", "a"), ("a", "c")]


@pytest.mark.parametrize("blank", ["NA", "NaN", "#N/A", "0", "-", "none"])
def test_what_pads_a_short_ranking_is_no_item(blank):
    for length in (2, 3):
        short = [order if number % 3 else order[:length] for number, order in enumerate(ORDERS)]
        table = text(PLACES, [[*order, blank, blank][:4] for order in short])
        assert orders(table) == short
        assert read(table).account.notes == [f"“{blank}” stood for no item."]


@pytest.mark.parametrize(
    "table",
    [
        "first,second,third\n1,0,2\n1,2,0\n3,2,1",
        "first,second,third\n1,2,0\n2,1,0",
        "first,second\nblur,none\nnoise,none",
        "first,second,shown_1,shown_2\nEU,NA,NA,EU",
        "first,second\nblur,blur+noise\nnoise,blur",
        "first,second\nsigma = 1,sigma = 2",
    ],
)
def test_items_may_be_named_like_gaps_and_ties(table):
    places = 3 if "third" in table else 2
    assert orders(table) == [tuple(line.split(",")[:places]) for line in table.splitlines()[1:]]


def test_a_zero_that_may_be_an_item_must_be_declared():
    table = "first,second,third\n1,2,0\n3,4,1"
    with pytest.raises(Refusal, match=r"--no-answer 0.*--keep-lines 2"):
        read(table)
    assert orders(table, no_answer="0")[0] == ("1", "2")
    assert orders(table, keep_lines="2")[0] == ("1", "2", "0")


@pytest.mark.parametrize(
    "table",
    [
        "first,second,third\na,b,c\na,b = c,",
        'first,second,third\na,b,c\n"{a,b}",c,',
        "first,second,third\na,b,c\na/b,c,",
        "a,b,c\n1,2,3\n1,2.5,2.5",
        "trial,item,rank\n1,a,1\n2,a,1\n2,b,1\n1,b,2\n1,c,3",
        "item_a,item_b,a_chosen\na,b,1\na,b,0.5",
        "first,second,winner\na,b,a\na,b,Tie",
    ],
)
def test_ties_are_named_as_such_and_can_be_left_out(table):
    with pytest.raises(Refusal, match=r"line 3.*is a tie.*--no-answer tie"):
        read(table)
    assert [order[:2] for order in orders(table, no_answer="tie")] == [("a", "b")]
    assert set(read(table, no_answer="tie").left_out) == {"tied"}


def test_reads_qualtrics_without_its_header_rows_and_previews():
    for header, rows, names in ((PLACES, ORDERS, ITEMS), ("Q1_1,Q1_2,Q1_3,Q1_4", RANKS, None)):
        opening = QUALTRICS.format(header, ",".join(map(str, rows[0])))
        table = read(text(opening, [[f"R_{n}", "IP Address", "True", *row] for n, row in enumerate(rows)]))
        assert len(table.responses.trials) == 30
        assert table.responses.trials.items == sorted(names or header.split(","))
        assert table.left_out == {"preview": 1}


@pytest.mark.parametrize(
    ("table", "column", "cause"),
    [
        ("first,second,Anzahl\na,b,90\nb,a,10\na,c,7", "Anzahl", "counts"),
        ("first,second,vote_count\na,b,90\nb,a,10", "vote_count", "counts"),
        ("rater,first,second,weight\np,a,b,70\nq,b,a,81", "weight", "counts"),
        ("first,second,count\na,b,1\nb,a,2\na,b,3", "count", "counts"),
        ("first,second,count\na,b,0.7\nb,a,0.3", "count", "whole number"),
        ("first,second,who_won\na,b,0\na,b,1", "who_won", "winners"),
        ("first,second,third,best\na,b,c,c\na,b,c,a", "best", "winners"),
        ("first,second,rank_of_first\na,b,2\na,b,1", "rank_of_first", "ranks"),
        ("first,second,tied\na,b,yes\na,b,no", "tied", "ties"),
        ("first,second,rejected\na,b,yes\na,b,no", "rejected", "which rows count"),
        ("vp_id,first,second\n7,a,b\n7,a,b\n9,a,b", "vp_id", "ids that repeat"),
    ],
)
def test_refuses_a_column_that_would_change_the_result_until_it_is_declared(table, column, cause):
    with pytest.raises(Refusal, match=f"{cause}.*--ignore {column}") as refusal:
        read(table)
    assert refusal.value.account.first_rows
    assert len(orders(table, ignore=column)) == table.count("\n")


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("a,b,c\n1,2,3\n1,3,", "line 3.*none skipped"),
        ("a,b,c\n1,2,3\n1,,", "line 3.*at least two"),
        ("a,b,c\n1,2,3\n2,1,3\n1,2,-99", "line 4.*--no-answer"),
        ("a,b,c,d,e,f,g,h,i\n1,2,3,4,5,6,7,8,9", "at most eight"),
        ("first,second,third\na,NA,b", "no rank skipped"),
        ("rank_1,rank_2,rank_3\n2,3,1", "--layout places.*--layout items"),
        ("first,second,winner\na,b,a\na,b,c", 'line 3.*winner is "c".*names neither'),
        ("item_a,item_b,note\na,b,x", "no column named “winner”"),
        ("first,second,count\na,b,1e9", "limit is 5,000,000"),
        ("name,colour\nx,red", "no column named “first”.*HEADER=ranks"),
        ("first,second,rater\n,,p", "all rows were left out .1 unanswered"),
        ("rater,a,b\np,1,1", "is a tie"),
    ],
)
def test_refuses_what_is_no_ranking(table, message):
    with pytest.raises(Refusal, match=message):
        read(table)


def test_the_command_takes_declarations_and_the_report_keeps_the_account(tmp_path):
    source = tmp_path / "r.csv"
    source.write_text("Vp,Platz 1,Platz 2,Status\nanna,a,b,APPROVED\nbert,b,a,APPROVED\ncarl,b,a,REJECTED")
    roles = [f"--column={each}" for each in ("Vp=participant", "Platz 1=first", "Platz 2=second")]
    quiet = {"stdout": io.StringIO(), "stderr": io.StringIO()}
    call_command(Command(), "rankings", str(source), "--out", str(tmp_path), *roles, **quiet)
    summary, page = (
        json.loads((tmp_path / "summary.json").read_text()),
        (tmp_path / "report.html").read_text(),
    )
    assert (summary["participants"], summary["left_out"]) == (2, {"rejected": 1})
    assert summary["tables"][0]["rows_left_out"] == [{"why": "rejected", "rows": 1, "lines": "4"}]
    assert "first: “Platz 1”" in page
    assert "anna" not in page + str(summary)
