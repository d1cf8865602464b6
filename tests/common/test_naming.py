import pytest

from studies import design
from studies.stimuli.images import free_name


@pytest.mark.parametrize(
    ("taken", "free"),
    [
        ([], "cat.jpg"),
        (["cat.jpg", "cat (3).jpg"], "cat (2).jpg"),
        (["cat.jpg", "cat (2).jpg"], "cat (3).jpg"),
    ],
)
def test_a_taken_file_name_gains_the_lowest_free_number_before_its_suffix(taken, free):
    assert free_name("cat.jpg", taken.__contains__) == free


def test_studies_of_one_name_get_numbered_short_names(project):
    slugs = [design.create_study(project=project, name="My pilot", by="").slug for _ in range(3)]
    assert slugs == ["my-pilot", "my-pilot-2", "my-pilot-3"]
