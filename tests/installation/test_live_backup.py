import json
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.db import connection

from cogsite.backups import writing
from cogsite.errors import InputError
from studies.models import Participant, Response
from tests.support.builders import Visitor, make_images


def meanwhile(monkeypatch, name, action):
    """Runs `action` to its end on another connection, just before the backup first calls `name`."""
    real = getattr(writing, name)

    def act():
        action()
        connection.close()

    def interrupted(*arguments):
        monkeypatch.setattr(writing, name, real)
        with ThreadPoolExecutor() as pool:
            pool.submit(act).result()
        return real(*arguments)

    monkeypatch.setattr(writing, name, interrupted)


def test_someone_who_takes_part_during_a_backup_is_not_held_up_and_not_half_in_it(
    study, tmp_path, monkeypatch
):
    Visitor(study).complete()
    meanwhile(monkeypatch, "_encode", Visitor(study).complete)
    rows = writing.write_backup(tmp_path / "backup.zip").rows
    assert (Participant.objects.count(), Response.objects.count()) == (2, 10)
    assert [rows[f"studies.{table}"] for table in ("participant", "trial", "response")] == [1, 5, 5]


def test_images_deleted_during_a_backup_leave_no_row_without_its_file(project, tmp_path, monkeypatch):
    make_images(project, 1)
    meanwhile(monkeypatch, "_copy_file", make_images(project, 2).delete)
    manifest = writing.write_backup(tmp_path / "backup.zip")
    assert (manifest.rows["studies.stimulus"], len(manifest.files), manifest.missing_files) == (1, 3, [])


def test_a_lost_file_is_reported_and_the_rest_is_backed_up(project, tmp_path):
    lost = make_images(project, 1).stimuli.get().source.name
    default_storage.delete(lost)
    with pytest.raises(InputError, match=lost):
        call_command("backup", tmp_path / "backup.zip")
    with zipfile.ZipFile(tmp_path / "backup.zip") as archive:
        assert len(json.loads(archive.read("manifest.json"))["files"]) == 2
