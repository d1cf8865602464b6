import io
import zipfile
from pathlib import Path

import pytest
from django.conf import settings
from django.core.files.storage import default_storage
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.test import override_settings
from PIL import ExifTags, Image, PngImagePlugin

from cogsite.errors import InputError
from cogsite.server import startup
from studies import design
from studies.models import Collection, Stimulus, Upload
from studies.stimuli import images
from studies.stimuli.imaging.decoding import decode
from studies.stimuli.imaging.encoding import is_plain_png
from studies.stimuli.uploads.importing import start_upload
from studies.storage import files
from tests.support.builders import admin_url, photograph, run_jobs, stored_files, upload


def saved(image, format="PNG", **options):
    data = io.BytesIO()
    image.save(data, format, **options)
    return data.getvalue()


@pytest.fixture(scope="module")
def sources():
    image = Image.open(photograph(0)).convert("RGB").resize((90, 60))
    image.info = {}
    turned, place, linear = Image.Exif(), PngImagePlugin.PngInfo(), PngImagePlugin.PngInfo()
    turned[ExifTags.Base.Orientation] = 3
    place.add_text("Location", "SECRET")
    linear.add(b"gAMA", (100_000).to_bytes(4))
    return {
        "plain": saved(image, dpi=(72, 72)),
        "jpeg": saved(image, "JPEG"),
        "turned": saved(image, exif=turned),
        "located": saved(image, pnginfo=place),
        "linear": saved(image, pnginfo=linear),
        "grey": saved(image.convert("L")),
        "large": saved(image.resize((1500, 100))),
    }


@pytest.fixture
def uploaded(project, sources):
    collection = Collection(project=project, name="Uploaded")
    paths = [(f"cat/{name}.img", upload("x", content)) for name, content in sources.items()]
    start_upload(collection=collection, uploaded=paths, layout=Upload.Layout.FOLDER_PER_SET)
    run_jobs()
    return collection


def downloaded(admin, collection):
    archive = zipfile.ZipFile(io.BytesIO(admin.get(admin_url(collection, "download")).getvalue()))
    return {name: archive.read(name) for name in archive.namelist()}


def test_the_download_has_the_scored_pixels_and_encodes_nothing(admin, uploaded, sources, monkeypatch):
    monkeypatch.delattr(images, "encode_png")
    members = downloaded(admin, uploaded)
    assert set(members) == {f"cat/{name}.png" for name in sources}
    for name, source in sources.items():
        content = members[f"cat/{name}.png"]
        image = Image.open(io.BytesIO(content))
        assert (image.format, image.tobytes()) == ("PNG", decode(source).image.tobytes()), name
        assert (content == source) == (name == "plain")
        assert b"SECRET" not in content


def test_an_imported_set_has_its_copies(admin, uploaded, project):
    study = design.create_task_study("ranking", collection=uploaded, name="Study", by="")
    archive = upload("a.zip", admin.get(admin_url(study, "archive")).getvalue())
    admin.post(admin_url(project, "import_study"), {"archive": archive})
    run_jobs()
    assert Stimulus.objects.exclude(lossless="").count() == 2 * uploaded.stimuli.count()


@pytest.fixture
def earlier(admin, uploaded):
    """What the collection's download should hold. Its images are left as release 0.1.0 stored them."""
    wanted = downloaded(admin, uploaded)
    files.delete_on_commit(each.lossless.name for each in uploaded.stimuli.exclude(condition="plain"))
    uploaded.stimuli.update(lossless="")
    return wanted


def upgrade():
    """Runs that one migration as `migrate` would, on today's tables."""
    executor = MigrationExecutor(connection)
    migration = executor.loader.get_migration("studies", "0009_lossless_copies_of_earlier_uploads")
    with connection.schema_editor(atomic=migration.atomic) as editor:
        migration.apply(executor.loader.project_state(), editor)


def test_an_upgrade_makes_the_copies_that_an_upload_would(admin, uploaded, earlier):
    upgrade()
    assert downloaded(admin, uploaded) == earlier
    assert all(files.NAME.fullmatch(each.lossless.name) for each in uploaded.stimuli.all())


def test_an_interrupted_upgrade_goes_on_and_leaves_no_stray_file(admin, uploaded, earlier, monkeypatch):
    names, save = [], default_storage.save

    def die_in_the_third(name, content):
        if len(names) == 2:
            names.append(save(name, io.BytesIO(b"half")))
            raise KeyboardInterrupt
        names.append(save(name, content))
        return names[-1]

    monkeypatch.setattr(default_storage, "save", die_in_the_third)
    with pytest.raises(KeyboardInterrupt):
        upgrade()
    upgrade()
    assert downloaded(admin, uploaded) == earlier
    assert len(names) == 7
    assert set(names) == {each.lossless.name for each in uploaded.stimuli.exclude(condition="plain")}


def test_a_lost_or_damaged_file_stops_neither_upgrade_nor_download(admin, uploaded, earlier, caplog):
    startup.adopt()
    missing, damaged = (uploaded.stimuli.get(condition=each).source.name for each in ("jpeg", "grey"))
    files.delete_on_commit([missing, damaged])
    default_storage.save(damaged, io.BytesIO(b"damaged"))
    upgrade()
    assert "cat/jpeg.img gets no lossless copy" in caplog.text
    members, lost = downloaded(admin, uploaded), ["cat/grey.png", "cat/jpeg.png"]
    assert sorted(members.pop("left_out.txt").decode().splitlines()[1:]) == lost
    assert members == {name: content for name, content in earlier.items() if name not in lost}


def test_an_upgrade_with_the_wrong_storage_stops(admin, uploaded, earlier, tmp_path):
    startup.adopt()
    elsewhere = {"BACKEND": "cogsite.environment.disk_storage.DiskStorage", "OPTIONS": {"location": tmp_path}}
    with (
        override_settings(STORAGES=settings.STORAGES | {"default": elsewhere}),
        pytest.raises(InputError, match="not where it looks"),
    ):
        upgrade()
    upgrade()
    assert downloaded(admin, uploaded) == earlier


def test_copies_go_with_their_images(uploaded):
    copies = {Path(stimulus.lossless.path) for stimulus in uploaded.stimuli.all()}
    assert copies <= stored_files()
    uploaded.delete()
    assert not copies & stored_files()


def test_a_png_with_anything_that_pillow_does_not_report_is_not_plain(sources):
    image, signed = decode(sources["plain"]).image, PngImagePlugin.PngInfo()
    signed.add(b"caBX", b"SECRET")
    variants = [saved(image), saved(image, pnginfo=signed), saved(image) + b"SECRET"]
    assert [is_plain_png(each, image) for each in variants] == [True, False, False]
