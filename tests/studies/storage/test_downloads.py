import io
import random
import zipfile

import pytest
from django.core.files.storage import default_storage

from studies.models import Stimulus
from studies.stimuli.imaging import limits
from studies.storage import files
from studies.storage.downloads import read_ahead, zip_chunks
from tests.support.builders import admin_url


def test_a_zip_is_sent_while_its_members_are_read():
    content, read = random.Random(0).randbytes(files.CHUNK_BYTES), []

    def pieces():
        for number in range(20):
            read.append(number)
            yield content

    chunks = zip_chunks([("é/a.png", pieces()), ("empty.png", []), ("b.csv", [b"a,b\n"] * 1000)])
    first = next(chunks)
    assert read == [0]
    rest = list(chunks)
    assert max(map(len, rest)) < 2 * files.CHUNK_BYTES
    archive = zipfile.ZipFile(io.BytesIO(b"".join([first, *rest])))
    assert {name: archive.read(name) for name in archive.namelist()} == {
        "é/a.png": content * 20,
        "empty.png": b"",
        "b.csv": b"a,b\n" * 1000,
    }
    assert archive.getinfo("b.csv").compress_size < 400


def test_a_download_that_fails_part_way_is_no_zip(admin, draft):
    default_storage.delete(Stimulus.objects.last().source.name)
    received = io.BytesIO()
    with pytest.raises(FileNotFoundError):
        received.writelines(admin.get(admin_url(draft, "archive")).streaming_content)
    assert b"images/00011.png" in received.getvalue()
    assert not zipfile.is_zipfile(received)


def test_an_archive_too_large_to_import_is_refused_before_it_starts(admin, draft, monkeypatch):
    size = len(admin.get(admin_url(draft, "archive")).getvalue())
    monkeypatch.setattr(limits, "MAX_ZIP_BYTES", size - 1)
    assert "The images exceed" in admin.get(admin_url(draft, "archive"), follow=True).text


@pytest.mark.parametrize("recorded", [True, False])
def test_an_archives_size_counts_every_image(admin, draft, monkeypatch, recorded):
    with files.storing(draft.project_id) as store:
        large = {"source": store(bytes(50_000), ".png"), "source_bytes": 50_000 if recorded else None}
    Stimulus.objects.filter(pk=Stimulus.objects.last().pk).update(**large)
    monkeypatch.setattr(limits, "MAX_ZIP_BYTES", 50_000)
    assert admin.get(admin_url(draft, "archive")).status_code == 302
    monkeypatch.setattr(limits, "MAX_ZIP_BYTES", 70_000)
    assert admin.get(admin_url(draft, "archive")).status_code == 200


def test_a_table_is_read_to_its_end_without_waiting_for_the_client():
    read = []

    def rows():
        for number in range(20):
            read.append(number)
            yield bytes([number]) * files.CHUNK_BYTES

    chunks = read_ahead(rows())
    received = [next(chunks)]
    assert len(read) == 1
    received.append(next(chunks))
    assert len(read) == 20
    assert b"".join([*received, *chunks]) == b"".join(rows())
