"""A backup holds the files that models declare, so a name that is kept undeclared would lose its file."""

import io
import json
from pathlib import Path
from zipfile import ZipFile

import pytest
from django.apps import apps
from django.conf import settings
from django.db.models import FileField
from django.urls import reverse

from cogsite.backups.writing import write_backup
from cogsite.server import startup
from studies.copying.imports import start_import
from studies.copying.packing import write_archive
from studies.models import Collection, Study, Upload
from studies.stimuli.uploads.importing import start_upload
from studies.storage import files
from tests.support.builders import admin_url, make_images, photograph, run_jobs, stored_files, upload
from tests.support.everything import make_everything


def test_a_backup_holds_every_stored_file(admin, project, tmp_path):
    before = stored_files()
    startup.adopt()
    study = make_everything(project, "Mine")[Study]
    pair = [
        (f"cat/{name}.png", upload(name, photograph(seed).read_bytes())) for seed, name in enumerate("ab")
    ]
    start_upload(collection=Collection(project=project), uploaded=pair, layout=Upload.Layout.FOLDER_PER_SET)
    run_jobs()
    # These wait: for a worker, or for the researcher to say how a table is read.
    waiting = [("late.png", upload("late", photograph(2).read_bytes()))]
    start_upload(collection=Collection(project=project), uploaded=waiting)
    write_archive(study, archive := io.BytesIO())
    start_import(project=project, archive=upload("study.zip", archive.getvalue()), by="")
    table = {"project": project.pk, "file": upload("t.csv", b"image,calm\na,1\nb,2\nc,4\n")}
    admin.post(reverse("admin:analysis_dataset_add"), table)

    manifest = write_backup(tmp_path / "backup.zip")
    assert {Path(settings.MEDIA_ROOT, name) for name in manifest.files} == stored_files() - before
    with ZipFile(tmp_path / "backup.zip") as backup:
        tables = {label: backup.read(f"tables/{label}.jsonl").decode() for label in manifest.rows}
    assert set(files.NAME.findall("".join(tables.values()))) == set(manifest.files)
    # Or this test would say nothing about a model that it has no row of.
    assert {label for label, rows in tables.items() if files.NAME.search(rows)} == set(files._declared)


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_the_files_of_a_database_that_is_not_yet_upgraded_are_found(release):
    names = set()
    with ZipFile(Path(__file__).with_name(f"release-{release}") / "backup.zip") as backup:
        manifest = json.loads(backup.read("manifest.json"))
        for label, columns in manifest["columns"].items():
            for line in backup.read(f"tables/{label}.jsonl").splitlines():
                names |= files.names_in(label, dict(zip(columns, json.loads(line), strict=True)))
    assert names == set(manifest["files"])


def test_every_file_field_is_declared():
    for model in apps.get_models():
        for field in model._meta.concrete_fields:
            if isinstance(field, FileField):
                assert files.names_in(model._meta.label_lower, {field.attname: "a"}) == {"a"}, field


def test_files_that_wait_to_be_deleted_are_left_out(admin, project, tmp_path):
    before = stored_files()
    admin.post(admin_url(make_images(project, 20), "delete"), {"post": "yes"})
    assert stored_files() > before
    assert write_backup(tmp_path / "backup.zip").files == []
