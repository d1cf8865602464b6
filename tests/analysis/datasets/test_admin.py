import csv
import io

import pytest
from django.contrib.auth.models import User
from django.test import Client
from django.urls import reverse

from analysis.datasets.storage import table_of
from analysis.models import Dataset
from studies import design
from studies.projects.access import Role, create_project
from studies.storage import files
from tests.support.builders import Visitor, admin_url, make_sets, upload

ADD = "admin:analysis_dataset_add"
TRIALS = "Pilot ratings\n\nimage;rater;attribute;rating\na;ann;calm;1,5\na;bob;calm;2,5\nb;ann;calm;4,0\n"


def preview(admin, project, text=TRIALS, **more):
    posted = {"project": project.pk, "file": upload("pilot.csv", text.encode("utf-8-sig")), **more}
    return admin.post(reverse(ADD), posted, follow=True)


def test_an_upload_is_previewed_then_imported_as_means_without_its_raters(admin, project):
    assert "2 images, 1 attribute" in preview(admin, project).text
    assert "no data set yet" in admin.get(admin_url(project, "new_model")).text
    admin.post(admin_url(Dataset.objects.get(), "confirm"), {"name": "Pilot", "low": 1, "high": 5})
    dataset = Dataset.objects.get()
    table = table_of(dataset)
    assert (dataset.imported, table.name) == (True, "Pilot")
    assert table.frame()["calm"].to_dict() == {"a": 2, "b": 4}
    assert (table.attributes[0].low, table.attributes[0].high, table.attributes[0].declared) == (1, 5, True)
    assert b"ann" not in files.read(dataset.file)

    admin.post(admin_url(dataset, "confirm"), {"name": "Other", "low": 0, "high": 9})
    assert Dataset.objects.get().preview == dataset.preview


@pytest.mark.parametrize(
    ("scale", "cause"), [({"low": 1, "high": 3}, "outside its range"), ({"low": 1}, "both ends")]
)
def test_a_wrong_scale_is_explained_and_the_preview_kept(admin, project, scale, cause):
    preview(admin, project)
    page = admin.post(admin_url(Dataset.objects.get(), "confirm"), {"name": "My name", **scale}).text
    assert cause in page
    assert 'value="My name"' in page
    assert not Dataset.objects.get().imported


def test_an_unreadable_table_names_the_line_and_stores_nothing(admin, project):
    page = preview(admin, project, "image,calm\na,1\nb,2\nc,tall\n").text
    assert "pilot.csv, line 4" in page
    assert not Dataset.objects.exists()


def test_two_uploads_of_one_name_stay_apart(admin, project):
    preview(admin, project)
    preview(admin, project)
    assert [table_of(each).name for each in Dataset.objects.all()] == ["pilot (2)", "pilot"]


def test_the_simulated_mark_survives_a_download_and_another_upload(admin, project):
    preview(admin, project, simulated="on")
    downloaded = admin.get(admin_url(Dataset.objects.get(), "download")).text
    assert [row["calm"] for row in csv.DictReader(io.StringIO(downloaded))] == ["2", "4"]
    preview(admin, project, downloaded)
    assert [each.simulated for each in Dataset.objects.all()] == [True, True]


def test_a_studys_data_set_holds_the_means_of_those_who_finished(admin, project):
    task = {"attributes": [project.attributes.get(key="exciting").snapshot()]}
    images = make_sets(project, 2, conditions=["only"])
    study = design.create_task_study("rating", collection=images, name="Survey", task=task, by="")
    design.set_state(study, "open", by="")
    assert "No real participant" in admin.post(admin_url(study, "make_dataset"), follow=True).text
    for rating, finishes in ((1, True), (2, True), (5, False)):
        visitor = Visitor(study).enrol()
        for trial in visitor.session["trials"]:
            answer = {"ratings": {"exciting": rating}} if "attributes" in trial else {}
            assert visitor.answer(trial["number"], answer).status_code == 200
        if finishes:
            visitor.finish()
    admin.post(admin_url(study, "make_dataset"))
    dataset = Dataset.objects.get()
    assert list(table_of(dataset).frame()["exciting"]) == [1.5, 1.5]
    assert (dataset.simulated, dataset.preview["attributes"][0]["high"]) == (False, 5)


def test_roles_hold_and_nothing_crosses_projects(admin, project):
    preview(admin, project)
    dataset = Dataset.objects.get()
    viewer, outsider = (User.objects.create_user(name) for name in ("viewer", "outsider"))
    project.memberships.create(user=viewer, role=Role.VIEWER)
    elsewhere = create_project(name="Elsewhere", owner=outsider)
    client = Client()
    for user, reading, writing in ((viewer, 200, 403), (outsider, 404, 404)):
        client.force_login(user)
        assert client.get(admin_url(dataset, "overview")).status_code == reading
        assert client.get(admin_url(dataset, "download")).status_code == reading
        assert client.post(admin_url(dataset, "confirm"), {"name": "x"}).status_code == writing
        assert client.get(admin_url(project, "new_model")).status_code == writing
        preview(client, project)
    assert Dataset.objects.count() == 1
    Dataset.objects.update(imported=True)
    refused = client.get(admin_url(elsewhere, "new_model"), {"data": dataset.pk}, follow=True)
    assert "no longer on offer" in refused.text
