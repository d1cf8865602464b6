import base64
import io
import json

import numpy as np
import pandas as pd
import pytest
from django.core.management import call_command

from analysis.management.commands.analyse import Command
from analysis.ratings.analyse import analyse_ratings
from cogsite.errors import InputError
from studies.stimuli.imaging.tagging import tagged_as_srgb


def export():
    """Rater 0 answers backwards and is excluded. Rater 1 dropped out, and is in neither analysis."""
    rng = np.random.default_rng(0)
    rows = []
    for rater in range(12):
        status = {0: "excluded", 1: "dropped_out"}.get(rater, "complete")
        for scene in range(8):
            for condition, lift in (("original", 0), ("cog_plus", 2)):
                rating = 1 + scene // 2 + lift + rng.integers(2)
                rows.append(
                    {
                        "participant": rater,
                        "participant_kind": "simulated",
                        "included": status == "complete",
                        "status": status,
                        "trial_kind": "main",
                        "image": f"{scene}/{condition}",
                        "set": scene,
                        "condition": condition,
                        "attribute": "<b>beauty",
                        "rating": rating if rater else 8 - rating,
                        "cant_tell": False,
                    }
                )
    extra = [rows[-1] | {"trial_kind": "practice"}, rows[-1] | {"rating": "", "cant_tell": True}]
    return pd.DataFrame(rows + extra)


def analyse(table, **options):
    return analyse_ratings(table.to_csv(index=False).encode(), name="r.csv", title="Pilot", **options)


def frame(content):
    return pd.read_csv(io.BytesIO(content))


@pytest.fixture(scope="module")
def files():
    return analyse(export(), thumbnails={f"{scene}/cog_plus": b"picture" for scene in range(8)})


def test_uses_included_main_trials_and_marks_everything_as_simulated(files):
    summary = json.loads(files["summary.json"])
    assert (summary["participants"], summary["ratings"], summary["excluded_participants"]) == (10, 160, 1)
    assert summary["left_out"] == {"not included": 32, "practice": 1, "undecided": 1}
    assert [frame(files[name])["simulated"].all() for name in files if name.endswith(".csv")] == [True] * 4
    assert [b"SIMULATED" in files[name] for name in files if name.endswith(".svg")] == [True] * 3


def test_the_page_leads_with_the_difference_and_escapes_names(files):
    page = files["report.html"].decode()
    difference = frame(files["conditions.csv"])["difference"].item()
    assert f"“cog_plus” was rated {difference:.2f} points higher than “original”" in page
    assert "1 excluded participant" in page
    assert f"data:image/jpeg;base64,{base64.b64encode(tagged_as_srgb(b'picture')).decode()}" in page
    assert "<b>" not in page


def test_results_with_the_excluded_are_those_of_a_study_that_kept_them(files):
    table = export().query("status != 'dropped_out'").drop(columns=["included", "status"])
    kept = analyse(table)
    compared = frame(files["exclusions.csv"]).set_index("result")
    for side, source in (("with_excluded", kept), ("without_excluded", files)):
        alpha = frame(source["reliability.csv"]).set_index("statistic")["value"]["alpha_ordinal"]
        assert compared[side]["alpha_ordinal"] == alpha
        assert compared[side]["difference"] == frame(source["conditions.csv"])["difference"].item()
    shift = (frame(kept["image_means.csv"])["mean"] - frame(files["image_means.csv"])["mean"]).abs()
    assert compared["change"]["image_mean_largest_shift"] == pytest.approx(shift.max())
    assert "exclusions.csv" not in kept


def test_refuses_real_mixed_with_simulated():
    table = export()
    table.loc[40, "participant_kind"] = "real"
    with pytest.raises(InputError, match=r"mixes real participants \(line 42\)"):
        analyse(table)


def test_the_command_reads_other_headers_and_writes_what_the_admin_gets(tmp_path):
    rows = b"a,1,1\nb,1,2\n"
    (tmp_path / "r.csv").write_bytes(b"Image ID,rater,beauty\n" + rows)
    options = ["--image-column", "Image ID", "--rating-column", "beauty", "--out", str(tmp_path / "out")]
    quiet = {"stdout": io.StringIO(), "stderr": io.StringIO()}
    call_command(Command(), "reliability", str(tmp_path / "r.csv"), *options, **quiet)
    expected = analyse_ratings(b"image,rater,rating\n" + rows, name="r.csv", title="r.csv")
    written = {path.name: path.read_bytes() for path in (tmp_path / "out").iterdir()}
    assert written.keys() == expected.keys()
    # These two tell how the file was read.
    assert {name for name in written if written[name] != expected[name]} == {"report.html", "summary.json"}
    assert "rating: “beauty”" in written["report.html"].decode()
    assert b"cannot show how reliable" in expected["report.html"]
