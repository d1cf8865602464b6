import json
import stat
import zipfile

import pytest

from tests.support.installed import Installation

FILL = """
from django.contrib.auth.models import User
from analysis.results.study_reports import start_study_reports
from studies import design
from studies.projects.access import create_project
from tests.support.builders import *
from django.conf import settings
settings.ALLOWED_HOSTS.append("testserver")
project = create_project(name="Grüße", owner=User.objects.create_user("researcher"))
study = design.create_task_study("ranking", collection=make_sets(project, 4), name="Ranks", by="")
design.add_block(study, "questionnaire", {"standard": ["age", "gender", "comments"]}, by="")
survey = opened(rating_study(make_images(project, 3), keys=("exciting", "realism")))
opened(study)
for name in ("b", "A", "c"):
    Visitor(study, participant=name).complete(
        lambda trial: trial.block.kind == "questionnaire" and {"comments": 'Ünï, "x"\\n😀', "age": 30}
    )
    Visitor(survey, participant=name).complete()
Visitor(study, participant="unfinished").enrol()
assert Visitor(study, participant="leaver").complete().withdraw()
start_study_reports(study=study, simulated=False)
"""
DESCRIBE = """
import hashlib
from django.conf import settings
from studies.storage import files
from studies.exports.answers import Selection
from studies.exports.bundle import tables
from studies.models import Project, Stimulus, Study
from tests.support.builders import Visitor
settings.ALLOWED_HOSTS.append("testserver")
for study in Study.objects.order_by("pk"):
    for table in tables(Selection(study, False, True)):
        print(table.name, b"".join(table.csv()).decode())
for image in Stimulus.objects.order_by("pk"):
    print([hashlib.sha256(files.read(file.name)).hexdigest() for file in (image.source, image.display)])
print("Leaver:", Visitor(Study.objects.get(name="Ranks"), participant="leaver").enrol().refused)
"""
ADD_A_PROJECT = "from studies.models import Project; print(Project.objects.create(name='next').pk)"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """On SQLite, whatever the rest of the run is on."""
    site = Installation(tmp_path_factory.mktemp("original"), servers=[])
    site.output("migrate")
    site.python(FILL)
    site.description = site.python(DESCRIBE)
    site.backup = site.folder / "backup.zip"
    site.output("backup", site.backup)
    return site


def rewritten(backup, target, changes):
    with zipfile.ZipFile(backup) as source, zipfile.ZipFile(target, "w") as copy:
        for name, content in ({name: source.read(name) for name in source.namelist()} | changes).items():
            copy.writestr(name, content)
    return target


def manifest_of(backup):
    with zipfile.ZipFile(backup) as archive:
        return json.loads(archive.read("manifest.json"))


@pytest.mark.installation
def test_a_restored_installation_gives_the_same_exports_and_images(original, tmp_path):
    """On the servers, this moves SQLite to PostgreSQL and back."""
    assert "😀" in original.description
    assert original.description.endswith("Leaver: withdrawn")
    assert stat.S_IMODE(original.backup.stat().st_mode) == 0o600
    moved = Installation(tmp_path / "moved")
    moved.output("migrate")
    moved.output("restore", original.backup)
    assert moved.python(DESCRIBE) == original.description
    assert moved.python(ADD_A_PROJECT) == "2"

    assert "never overwrites" in moved.run("restore", original.backup).stderr
    assert moved.query("SELECT COUNT(*) FROM studies_project") == [(2,)]

    moved.output("backup", tmp_path / "second.zip")
    back = Installation(tmp_path / "back", servers=[])
    back.output("restore", tmp_path / "second.zip")
    assert back.python(DESCRIBE) == original.description


def test_a_backup_replaces_no_file(original):
    before = original.backup.read_bytes()
    assert "exists already" in original.run("backup", original.backup).stderr
    assert original.backup.read_bytes() == before


def test_a_bad_backup_is_refused_and_leaves_nothing_behind(original, tmp_path):
    site = Installation(tmp_path / "site", servers=[])
    manifest = manifest_of(original.backup)
    escape = "../../escaped"
    for cause, changes in {
        "not the name of": {
            "manifest.json": json.dumps(manifest | {"files": [escape]}),
            f"files/{escape}": "",
        },
        "Upgrade": {"manifest.json": json.dumps(manifest | {"format": 2})},
        "does not know": {"manifest.json": json.dumps(manifest | {"migrations": [["studies", "9999"]]})},
        "should have": {"tables/studies.response.jsonl": ""},
    }.items():
        result = site.run("restore", rewritten(original.backup, tmp_path / "bad.zip", changes))
        assert cause in result.stderr
        assert "Traceback" not in result.stderr
    assert not list(tmp_path.rglob("escaped"))
    assert not [path for path in (site.home / "files").rglob("*") if path.is_file()]
    assert site.query("SELECT COUNT(*) FROM studies_project") == [(0,)]

    site.environment["COGSITE_SECRET_KEY"] = "another key"
    assert "another secret key" in site.run("restore", original.backup).stderr


@pytest.mark.installation
def test_a_backup_from_before_a_migration_is_brought_up_to_date(tmp_path):
    old = Installation(tmp_path / "old")
    # At this migration, a content type still has a column that later ones lack.
    old.output("migrate", "contenttypes", "0001")
    old.python(
        "from django.db import connection\n"
        "connection.cursor().execute(\"INSERT INTO django_content_type VALUES (900, 'n', 'old', 'm')\")"
    )
    old.output("backup", tmp_path / "old.zip")
    new = Installation(tmp_path / "new")
    new.output("migrate")
    new.output("restore", tmp_path / "old.zip")
    assert new.query("SELECT * FROM django_content_type WHERE id = 900") == [(900, "old", "m")]
    new.output("migrate", "--check")
