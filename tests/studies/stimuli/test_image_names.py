import pytest

from cogsite.errors import InputError
from studies.stimuli.names import join_names, match_names
from studies.stimuli.names.corrections import parse_corrections, read_corrections, write_corrections


@pytest.mark.parametrize(
    ("name", "image"),
    [
        ("face4", "face4.jpg"),
        ("face4.jpg", "face4"),
        ("img/pic00.jpg", "pic00.jpg"),
        ("pic00", "img/pic00.jpg"),
        ("C:\\run\\Cat\\ORIGINAL.PNG", "cat/original.png"),
        ("./cat//original", "cat/original.png"),
        ("face 4.jpeg", "face_4.jpg"),
        ("img1.5", "img1.5.jpg"),
        ("cafe\u0301", "café.jpg"),
    ],
)
def test_spellings_of_one_image_match(name, image):
    assert match_names([name], ["other.jpg", image]).found == {name: image}


@pytest.mark.parametrize(
    ("names", "images"),
    [
        (["1.jpg"], ["a/1.jpg", "b/1.jpg"]),
        (["a/1.jpg", "b/1.jpg"], ["1.jpg"]),
        (["a/1.jpg"], ["b/1.jpg"]),
        (["cat"], ["cat.jpg", "cat.png"]),
        (["cat.jpg", "cat.png"], ["cat"]),
        (["cat.png"], ["cat.jpg"]),
        (["CAT"], ["Cat.jpg", "cat.jpg"]),
        (["/home/old/dog/original.png"], ["dog/original.png", "old/dog/original.png"]),
    ],
)
@pytest.mark.parametrize("shared", [False, True])
def test_what_is_ambiguous_stays_apart_and_is_pointed_out(names, images, shared):
    matches = match_names(names, images, shared=shared)
    assert (matches.found, matches.doubts) == ({}, dict.fromkeys(names, tuple(images)))
    assert names[0] in matches.warnings()[0]


@pytest.mark.parametrize(("name", "image"), [("img1.5", "img1"), ("img1", "img1.5"), ("m_-1", "m_1.jpg")])
def test_other_names_have_nothing_in_common(name, image):
    matches = match_names([name], [image])
    assert not (matches.found or matches.doubts)


def test_the_closest_name_takes_the_image_unless_it_may_be_shared():
    names, images = ["cat", "cat.jpg"], ["cat.jpg", "old/cat.jpg"]
    assert match_names(names, images).found == {"cat.jpg": "cat.jpg"}
    assert match_names(names, images, shared=True).found == dict.fromkeys(names, "cat.jpg")


def test_corrections_join_and_part():
    corrections = parse_corrections("face4=f4\n*.png = *.jpg\nb.png =\nblur=2\tc.jpg\n\n")
    matches = match_names(
        ["f4", "a.png", "b.png", "blur=2"], ["face4.jpg", "a.jpg", "b.jpg", "c.jpg"], corrections
    )
    assert matches.found == {"f4": "face4.jpg", "a.png": "a.jpg", "blur=2": "c.jpg"}
    assert not matches.doubts
    assert parse_corrections(write_corrections(corrections)) == corrections


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x = a.jpg", "does not have that name"),
        ("a = x.jpg", "is not there"),
        ("a = 1.jpg", "several images"),
        ("a = a.jpg\nb = a.jpg", "both matched"),
        ("a = a.jpg\na =", "two different"),
        ("a a.jpg", "Write"),
    ],
)
def test_a_mistaken_correction_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        match_names(["a", "b"], ["a.jpg", "p/1.jpg", "q/1.jpg"], parse_corrections(text))


def test_a_bare_name_does_not_tie_two_different_images_together():
    joined, matches = join_names({"A": ["1.jpg"], "B": ["a/1.jpg"], "C": ["b/1.jpg"], "D": ["a/1.jpg"]})
    assert joined == {"A": ["1.jpg"], "B": ["1.jpg"], "C": ["b/1.jpg"], "D": ["1.jpg"]}
    assert list(matches.doubts) == ["C: b/1.jpg"]


def test_equal_names_can_be_parted_in_one_table_and_separate_ones_joined():
    tables = {"A": ["x", "y"], "B": ["x", "y"], "C": ["x"]}
    corrections = read_corrections(b"data_set,image,same_as,how\nB,x,,\n", name="matches.csv")
    assert join_names(tables, corrections)[0] == {"A": ["x", "y"], "B": ["B: x", "y"], "C": ["x"]}
    assert join_names(tables, {"B: y": "y"}, separate=True)[0] == {
        "A": ["A: x", "A: y"],
        "B": ["B: x", "A: y"],
        "C": ["C: x"],
    }
