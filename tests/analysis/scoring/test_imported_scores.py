import numpy as np
import pytest

from analysis.scoring.imported_scores import read_scores
from analysis.scoring.sets import read_sets
from cogsite.errors import InputError
from studies.tables import Declarations


def read(text, folder, **more):
    images = read_sets(folder)
    return images, read_scores(text.encode(), images, name="nima.csv", **more).measures


def test_matches_longer_paths_windows_paths_and_names_without_extension(revised):
    text = (
        "File;NIMA;Good;model\nC:\\run\\b\\original.png;4,5;1;v1\na/cog_plus;5,25;0;v1\nz/original.png;3;1;v1"
    )
    images, (nima, good) = read(text, revised)
    found = {each.picture.name: value for each, value in zip(images, nima.values, strict=True) if value > 0}
    assert found == {"b/original.png": 4.5, "a/cog_plus.png": 5.25}
    assert np.isnan(nima.values).sum() == 10
    assert (nima.threshold, good.threshold) == (None, 0.5)
    assert "z/original.png" in nima.warnings[0]
    assert "“model”" in nima.warnings[1]


@pytest.mark.parametrize(("header", "ending"), [("", ""), ("Unnamed: 0", ""), ("...1", ".0")])
def test_row_numbers_are_no_score(revised, header, ending):
    rows = [f"{number}{ending},{name}/original.png,4.{number}" for number, name in enumerate("abcd")]
    _, measures = read("\n".join([f"{header},file,nima", *rows]), revised)
    assert [measure.name for measure in measures] == ["nima"]


def test_ids_and_codes_must_be_declared(revised):
    names = [image.picture.name for image in read_sets(revised)]
    rows = [f"{name},{number * 7},{4 + number / 10 if number else -99}" for number, name in enumerate(names)]
    text, ignoring = "\n".join(["file,photo_id,nima", *rows]), {"photo_id": "ignore"}
    with pytest.raises(InputError, match="“photo_id” looks like row numbers or ids"):
        read(text, revised)
    with pytest.raises(InputError, match="line 2: nima is -99"):
        read(text, revised, declared=Declarations(roles=ignoring))
    _, (nima,) = read(text, revised, declared=Declarations(roles=ignoring, no_answer={"": ("-99",)}))
    assert np.isnan(nima.values).tolist() == [True] + [False] * 11


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("", "no rows"),
        ("original.png,4", "line 2: it is not clear that “original.png” is"),
        ("vgg/a/original.png,4\nresnet/a/original.png,5", "not clear that “vgg/a/original.png” is"),
        ("a/original.png,4\na/original,5", "lines 2 and 3: both are for “a/original.png”"),
        ("cat.jpg,4", "needs names such as “a/cog_minus.png”"),
        ("a/original.png,high", "no column of numbers"),
        ("a/original.png,4\nb/original.png,error", "line 3: nima is “error”"),
    ],
)
def test_refuses_a_table_that_could_be_misread(revised, rows, message):
    with pytest.raises(InputError, match=message):
        read(f"file,nima\n{rows}", revised)
