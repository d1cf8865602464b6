"""The admin and the API hold a study's settings to the same limits."""

import pytest
from django.urls import reverse

from studies.design.admin.study_forms import SETTINGS, new_study_form
from studies.models import Study
from tests.support.builders import admin_url

HUGE = 10**19
LIMITS = {
    "target": ([1, 1_000_000], [0, -1, 1_000_001, HUGE]),
    "idle_minutes": ([1, 100_000], [0, 100_001, HUGE]),
    "reward": ([0, 99_999_999], [-2, 1.005, HUGE]),
    "expected_minutes": ([1, 1000], [0, 1001, HUGE]),
}


@pytest.mark.parametrize("name", LIMITS)
def test_both_save_and_refuse_the_same_values(draft, admin, api, name):
    good, bad = LIMITS[name]
    form = {each: getattr(draft, each) or "" for each in SETTINGS}
    for value in good + bad:
        page = admin.post(admin_url(draft, "edit"), form | {name: value})
        assert page.status_code == (302 if value in good else 200)
        assert getattr(Study.objects.get(), name) == (value if value in good else good[-1])
        assert api.patch(f"studies/{draft.pk}", {name: value}).status_code == (200 if value in good else 400)


@pytest.mark.parametrize("target", [0, HUGE])
def test_a_new_study_has_the_same_limits(triples, admin, target):
    form = {name: field.initial or "" for name, field in new_study_form("ranking").base_fields.items()}
    form |= {"collection": triples.pk, "name": "New", "target": target}
    assert list(admin.post(reverse("admin:studies_study_add"), form).context["form"].errors) == ["target"]
