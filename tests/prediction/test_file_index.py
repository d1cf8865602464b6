import pytest

from analysis.prediction.file_index import FileIndex

PATHS = ["cat/original.png", "dog/original.png", "old/dog/original.png", "fox.v2.jpg", ".hidden", "fox.v2"]


@pytest.mark.parametrize(
    ("path", "found"),
    [
        ("dog/original.png", [1]),
        ("./cat//original", [0]),
        ("C:\\run\\cat\\original.png", [0]),
        ("original.png", [0, 1, 2]),
        ("/home/old/dog/original.png", [1, 2]),
        ("bird/original.png", []),
        ("fox.v2", [3, 5]),
        ("photos/fox.v2.jpg", [3]),
        ("", []),
    ],
)
def test_finds_the_exact_path_or_else_all_that_end_alike(path, found):
    assert FileIndex(dict(enumerate(PATHS))).matches(path) == found
