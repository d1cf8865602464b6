"""Declaring how an upload is read, in the admin."""

import re
from datetime import timedelta

import pytest
from django.core.files.storage import default_storage
from django.urls import reverse
from django.utils import timezone

from analysis.datasets.storage import table_of
from analysis.models import Dataset
from studies.models import HeldTable
from studies.storage import files, held_tables
from tests.studies.tables.test_reading import workbook
from tests.support.builders import admin_url, upload

CODED = b"image,rater,rating,seen\na,ann,1,x\na,bob,3,y\nb,ann,-99,x\nb,bob,5,y\n"


@pytest.fixture(autouse=True)
def _commits(transactional_db):
    """Files are deleted on commit."""


def send(admin, project, **fields):
    return admin.post(reverse("admin:analysis_dataset_add"), {"project": project.pk, **fields}, follow=True)


def entered(page, **entries):
    (key,) = re.findall(r'name="file-held" value="(\w+)"', page.text)
    return {"file-held": key} | {f"file-{option}": text for option, text in entries.items()}


def means():
    return table_of(Dataset.objects.get()).frame()["rating"].to_dict()


def test_a_refusal_shows_the_rows_and_takes_a_declaration_without_the_file(admin, project):
    page = send(admin, project, file=upload("t.csv", CODED), simulated="on")
    assert "under “Codes for no answer”, give -99" in page.text
    assert "<td>-99</td>" in page.text and "checked" in page.text and "--no-answer" not in page.text
    assert not Dataset.objects.exists()

    page = send(admin, project, **entered(page, no_answer="-99", scale="one to five"))
    assert "“one to five” is not of the form" in page.text and ">-99</textarea>" in page.text
    page = send(admin, project, **entered(page, no_answer="-99"))
    assert "1 cell held a code for no answer" in page.text
    assert means() == {"a": 2, "b": 5}


def test_the_words_beside_an_image_get_a_menu_of_their_own(admin, project):
    rows = [
        f"<img src='{n}.jpg'><p>{word}</p>,ann,{n + len(word)}" for n in (1, 2) for word in ("sad", "calm")
    ]
    table = "\n".join(["stimulus,subject,response", *rows]).encode()
    page = send(admin, project, file=upload("t.csv", table))
    assert "The role of prompt" in page.text and "<td>calm</td>" in page.text
    send(admin, project, **entered(page, role="prompt=attribute"))
    assert table_of(Dataset.objects.get()).frame().to_dict("list") == {"sad": [4, 5], "calm": [5, 6]}


def test_a_changed_declaration_is_shown_before_anything_is_imported(admin, project):
    page = send(admin, project, file=upload("t.csv", CODED), **{"file-no_answer": "-99"})
    url = admin_url(Dataset.objects.get(), "confirm")
    posted = {"name": "Mine", **entered(page, no_answer="-99", drop_rows="rater=ann")}
    assert "was read again" in admin.post(url, posted, follow=True).text
    assert (means(), Dataset.objects.get().imported) == ({"a": 3, "b": 5}, False)

    assert "no row where" in admin.post(url, posted | {"file-drop_rows": "rater=cy"}).text
    page = admin.post(url, posted, follow=True)
    dataset = Dataset.objects.get()
    assert (dataset.imported, dataset.name, means()) == (True, "Mine", {"a": 3, "b": 5})
    assert "2 rows: declared by “rater”" in page.text
    assert not re.search("ann|bob", f"{dataset.preview} {files.read(dataset.file)}")


def test_a_role_is_chosen_above_its_column_and_a_sheet_from_a_list(admin, project):
    rows = [["Bild", "rating"], *[[101 + n, n % 3] for n in range(12)]]
    page = send(admin, project, file=upload("t.xlsx", workbook(Pilot=rows[:4], Final=rows)))
    assert '<option value="Final">' in page.text
    page = send(admin, project, **entered(page, sheet="Final"))
    assert "looks like row numbers or ids" in page.text and '<option value="Bild=image">' in page.text
    send(admin, project, **entered(page, sheet="Final", role=["Bild=image", ""]))
    assert list(means()) == [str(101 + n) for n in range(12)]


def test_another_file_starts_afresh(admin, project):
    page = send(admin, project, file=upload("t.csv", CODED))
    corrected = upload("u.csv", CODED.replace(b"-99", b"1"))
    send(admin, project, file=corrected, **entered(page, drop_lines="2"))
    assert (means(), HeldTable.objects.get().name) == ({"a": 2, "b": 3}, "u.csv")


@pytest.mark.parametrize("end", ["confirm", "delete", "abandon", "project"])
def test_the_file_with_its_raters_is_not_kept(admin, project, end):
    send(admin, project, file=upload("t.csv", CODED), **{"file-no_answer": "-99"})
    stored = HeldTable.objects.get().file
    held_tables.release_abandoned()
    assert default_storage.exists(stored)
    if end == "abandon":
        HeldTable.objects.update(used_at=timezone.now() - timedelta(minutes=61))
        held_tables.release_abandoned()
    elif end == "project":
        admin.post(admin_url(project, "delete"), {"post": "yes"})
    else:
        admin.post(admin_url(Dataset.objects.get(), end), {"name": "Mine", "post": "yes"})
    assert not HeldTable.objects.exists() and not default_storage.exists(stored)


def test_a_preview_outlives_its_file_but_cannot_be_read_again(admin, project):
    page = send(admin, project, file=upload("t.csv", CODED), **{"file-no_answer": "-99"})
    HeldTable.objects.all().delete()
    url = admin_url(Dataset.objects.get(), "confirm")
    changed = entered(page, no_answer="-99", drop_lines="2")
    assert "no longer here" in admin.post(url, {"name": "Mine", **changed}).text
    admin.post(url, {"name": "Mine", **entered(page, no_answer="-99")})
    assert Dataset.objects.get().imported
