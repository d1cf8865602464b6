import base64
import csv
import html
import io
import json
import math
import re
from xml.etree import ElementTree

import pytest

from analysis.rankings.analyse import analyse_rankings
from analysis.reports.pages import p_value, percent
from cogsite.common.formula_escaping import guard_cell
from cogsite.errors import InputError
from studies.stimuli.imaging.tagging import tagged_as_srgb

TABLES = ["ratios", "chance_tests", "pairwise", "worths", "position_bias", "sets"]
FIGURES = ["ratios", "pairwise", "worths", "position_bias"]
AWKWARD = ["=1+1", "<script>x</script>", r"$\bad{$", "_แมว\x07"]


def table(header, rows):
    buffer = io.StringIO()
    csv.writer(buffer).writerows([header.split(","), *([guard_cell(str(c)) for c in row] for row in rows)])
    return buffer.getvalue().encode()


def records(content):
    return list(csv.DictReader(io.StringIO(content.decode())))


def words(files):
    page = files["report.html"].decode().split("<body>")[1]
    return " ".join(html.unescape(re.sub(r"<[^>]+>", "", page)).split())


@pytest.fixture(scope="module")
def rehearsal():
    """Of every 10 trials, cog_plus is first in 7 and cog_minus last in 8."""
    plus, original, minus = "cog_plus", "original", "cog_minus"
    orders = [[plus, original, minus]] * 6 + [[original, plus, minus]] * 2
    orders += [[plus, minus, original], [minus, original, plus]]
    rows = [
        [f"p{p}", "simulated", f"sét {s}", *orders[(p + s) % 10], plus, original, minus]
        for p in range(20)
        for s in range(10)
    ]
    return analyse_rankings(
        table("participant,participant_kind,set,first,second,third,shown_1,shown_2,shown_3", rows),
        name="responses.csv",
        title="Rehearsal",
        rank_labels=("easiest", "hardest"),
        thumbnails={"se\u0301t 3": {"original": b"picture"}},
    )


@pytest.fixture(scope="module")
def awkward():
    rows = [["@set", *AWKWARD], ["@set", *AWKWARD[::-1]]]
    data = table("set,first,second,third,fourth", rows)
    return analyse_rankings(data, name="r.csv", title="<script>t</script>", rank_labels=("_$^$", "<script>"))


def test_writes_every_table_and_figure(rehearsal):
    figures = {f"{stem}.{extension}" for stem in FIGURES for extension in ("svg", "png", "pdf")}
    assert set(rehearsal) == {"report.html", "summary.json", *figures, *(f"{stem}.csv" for stem in TABLES)}
    assert rehearsal["ratios.png"].startswith(b"\x89PNG")
    assert rehearsal["ratios.pdf"].startswith(b"%PDF")
    assert rehearsal["ratios.csv"].startswith(b"item,rank,ratio,ci_low,ci_high,")
    assert rehearsal["worths.csv"].startswith(b"item,log_worth,se,se_independent,")
    summary = json.loads(rehearsal["summary.json"])
    assert [summary[key] for key in ("participants", "sets", "trials", "warnings")] == [20, 10, 200, []]


def test_leads_with_the_headline_and_ends_with_the_methods(rehearsal):
    text = words(rehearsal)
    assert (
        "cog_plus was ranked easiest in 70.0% of trials, and cog_minus was ranked hardest in 80.0%."
        in text[:300]
    )
    assert "Ranks depended on screen position" in text
    assert re.search(r"by participant and by set.*Holm.*NumPy \d.*Python [\d.]+$", text)


def test_marks_simulated_data_everywhere(rehearsal, awkward):
    for stem in TABLES:
        assert {row["simulated"] for row in records(rehearsal[f"{stem}.csv"])} == {"true"}
    for stem in FIGURES:
        assert b"SIMULATED DATA" in rehearsal[f"{stem}.svg"]
    assert words(rehearsal).startswith("Simulated data.")
    assert json.loads(rehearsal["summary.json"])["simulated"] is True
    assert "simulated" not in words(awkward).lower()
    assert b"SIMULATED" not in awkward["ratios.svg"]


def test_report_needs_no_other_file(rehearsal):
    page = rehearsal["report.html"].decode()
    assert {url[:11] for url in re.findall(r'(?:src|href)="([^"]*)', page)} == {"data:image/"}
    assert not re.search(r"<script|<link|url\(|@import", page)
    assert page.count(f"data:image/jpeg;base64,{base64.b64encode(tagged_as_srgb(b'picture')).decode()}") == 1


def test_names_stay_text(awkward):
    assert b"<script" not in awkward["report.html"]
    assert "<script>x</script>" in words(awkward)
    drawn = list(ElementTree.fromstring(awkward["worths.svg"]).itertext())
    assert {r"$\bad{$", "<script>x</script>"} <= set(drawn)
    assert "_$^$" in ElementTree.fromstring(awkward["ratios.svg"]).itertext()
    assert {row["item"] for row in records(awkward["ratios.csv"])} == {"'=1+1", *AWKWARD[1:]}
    assert {row["set"] for row in records(awkward["sets.csv"])} == {"'@set"}
    assert "Use the SVG figures" in words(awkward)


def test_hundreds_of_unconnected_items_give_ratios_and_a_short_report():
    rows = [
        [p, s, *(f"img{s}-{(i + (p == 0)) % (2 + s % 3)}" for i in range(2 + s % 3))]
        for p in range(4)
        for s in range(300)
    ]
    files = analyse_rankings(table("participant,set,first,second,third,fourth", rows), name="r.csv", title="")
    assert len({row["item"] for row in records(files["ratios.csv"])}) == 900
    assert {row["log_worth"] for row in records(files["worths.csv"])} == {""}
    assert "worths.svg" not in files
    text = words(files)
    assert "“img2-0” shares the lead with 99 other items" in text
    assert "300 groups that were never shown together" in text
    assert "599 of 900 images are shown" in text
    assert files["report.html"].count(b"<tr>") < 70


def test_a_single_trial_claims_nothing():
    text = words(analyse_rankings(b"first,second\na,b\n", name="r.csv", title=""))
    assert "ranked first in 100% of the 1 trial that showed it, which could be chance" in text
    assert "95% interval 2.5% to 100%" in text
    assert not re.search(r"\b(nan|None)\b", text)


def test_rounding_never_claims_certainty():
    assert [percent(share) for share in (0, 0.0001, 0.625, 0.9999, 1)] == [
        "0%",
        "<0.1%",
        "62.5%",
        ">99.9%",
        "100%",
    ]
    assert [p_value(p) for p in (0, 0.0421, 1)] == ["< .001", "= .042", "> .999"]


def test_one_block_is_shown_with_and_without_the_excluded_but_never_with_drop_outs():
    rows = [[p, "true", "complete", 2, *order] for p, order in enumerate(["ab", "ab", "ab", "ba"])]
    rows += [[4, "false", "excluded", 2, *"ba"], [5, "false", "dropped_out", 2, *"ba"]]
    rows += [[0, "true", "complete", 3, *"xy"]]
    data = table("participant,included,status,block,first,second", rows)
    files = analyse_rankings(data, name="r.csv", title="t", block=2)
    compared = {(row["result"], row["item"]): row for row in records(files["exclusions.csv"])}
    sides = {
        key: (float(row["without_excluded"]), float(row["with_excluded"])) for key, row in compared.items()
    }
    assert sides["ratio_first", "a"] == (0.75, 0.6)
    assert sides["log_worth", "a"] == pytest.approx((math.log(3) / 2, math.log(1.5) / 2))
    assert re.search(r"a ranked first75\.0%.*60\.0%", words(files))
    with pytest.raises(InputError, match="no rows from block 4"):
        analyse_rankings(data, name="r.csv", title="t", block=4)


def test_an_interval_that_reaches_almost_to_100_does_not_look_like_an_arrow():
    orders = ["abc", "bca", "cab", "acb", "bac", "abc"]
    rows = [[f"p{number // 3}", f"s{number % 3}", *order] for number, order in enumerate(orders)]
    text = words(
        analyse_rankings(table("participant,set,first,second,third", rows), name="r.csv", title="Pilot")
    )
    assert "<0.1 to >99.9" in text
    assert "\N{EN DASH}>" not in text
