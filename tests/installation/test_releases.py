"""Each release made its backup from FILL and some more, and its DESCRIBE printed the description."""

import csv
import io
import re
from pathlib import Path

import pytest

from tests.installation.test_backups import DESCRIBE
from tests.support.installed import Installation

pytestmark = pytest.mark.installation

USE_OLD_ROWS = """
import io, zipfile
from analysis.datasets.storage import table_of
from analysis.models import Dataset
from studies.copying.packing import write_archive
from studies.storage import files
from studies.models import Stimulus, Study
write_archive(Study.objects.get(name="Ranks"), archive := io.BytesIO())
copies = {image.lossless.name for image in Stimulus.objects.exclude(set=None)}
assert all(files.read(name)[1:4] == b"PNG" for name in copies)
print(len(copies), len(zipfile.ZipFile(archive).namelist()), table_of(Dataset.objects.get()).values.shape)
"""
GO_ON = """
from django.conf import settings
from studies.participation import places
from studies.models import Study
from tests.support.builders import *
settings.ALLOWED_HOSTS.append("testserver")
places.expire_idle()
study = Study.objects.get(name="Paid")
print(study.rules["disagreement"], study.participants.last().status)
for number in range(4, 9):
    Visitor(study, PROLIFIC_PID=f"{number:024x}").complete()
print(study.participants.usable().count(), study.blocks.last().slots.count(), sorted(coverage_of(study)))
"""


def read(description):
    """Its tables as columns of values, and the lines after them."""
    tables, _, rest = description.strip().partition("\n['")
    _, *parts = re.split(r"^(\w+\.csv) ", tables, flags=re.MULTILINE)
    rows = [list(filter(None, csv.reader(io.StringIO(text)))) for text in parts[1::2]]
    columns = [{name: values for name, *values in zip(*each, strict=True)} for each in rows]
    return list(zip(parts[::2], columns, strict=True)), rest


def explained(codebook):
    return set(zip(codebook["file"], codebook["column"], strict=True))


def restored(folder, release):
    """An installation with that backup, and each exported column that now reads otherwise."""
    released = Path(__file__).with_name(f"release-{release}")
    site = Installation(folder)
    site.output("restore", released / "backup.zip")
    site.output("migrate", "--check")
    old, old_rest = read((released / "description.txt").read_text())
    new, new_rest = read(site.python(DESCRIBE))
    assert new_rest == old_rest
    changed = []
    for (name, was), (_, now) in zip(old, new, strict=True):
        if name == "codebook.csv":
            assert explained(was) <= explained(now)
        else:
            changed += [(column, now[column]) for column in was if now[column] != was[column]]
    return site, changed


def test_a_backup_of_the_first_release_opens_whole(tmp_path):
    site, changed = restored(tmp_path, "0.1.0")
    assert changed == []
    assert site.python(USE_OLD_ROWS) == "12 13 (3, 2)"


def test_a_study_that_ran_under_the_second_release_goes_on(tmp_path):
    site, changed = restored(tmp_path, "0.2.0")
    # The first finished before the code was changed, so theirs is not known. The last has yet to finish.
    assert changed == [("completion_code", ["", "DONE1", "DONE1", ""])]
    assert site.python(GO_ON).split("\n") == ["exclude in_progress", "8 12 [2]"]
