import io
import zipfile
from pathlib import Path

import pytest
from PIL import ExifTags, Image, PngImagePlugin

from studies import design, files, lossless
from studies.imaging.decoding import decode
from studies.imaging.encoding import is_plain_png
from studies.models import Collection, Stimulus, Upload
from studies.uploads import start_upload
from tests.builders import admin_url, photograph, run_jobs, stored_files, upload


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
    monkeypatch.delattr(lossless, "encode_png")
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


def test_images_of_an_earlier_release_get_their_copies_once(admin, uploaded, monkeypatch):
    before = downloaded(admin, uploaded)
    uploaded.stimuli.update(lossless="")
    assert downloaded(admin, uploaded) == before
    monkeypatch.delattr(lossless, "decode")
    assert downloaded(admin, uploaded) == before


@pytest.mark.parametrize("condition", ["jpeg", "plain"])
def test_two_downloads_at_once_keep_one_copy(uploaded, condition):
    uploaded.stimuli.update(lossless="")
    first, second = (uploaded.stimuli.get(condition=condition) for _ in range(2))
    name, kept = lossless.stored_png(first), stored_files()
    assert lossless.stored_png(second) == name
    assert stored_files() == kept
    assert files.read(name).startswith(b"\x89PNG")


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
