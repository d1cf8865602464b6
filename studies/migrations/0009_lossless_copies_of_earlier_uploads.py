"""Release 0.1.0 kept no PNG file of the images in uploaded sets, and 0.2.0 made one only for a download."""

import logging
from typing import Any

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import migrations
from tqdm import tqdm

from cogsite.errors import InputError
from studies.storage import files

logger = logging.getLogger(__name__)


def make_copies(apps: Any, schema_editor: Any) -> None:
    images = apps.get_model("studies", "Stimulus").objects
    # A revision is stored as such a file.
    waiting = images.filter(set__isnull=False, parent=None, lossless="").order_by("pk")
    if not (rows := list(waiting.values_list("pk", "name", "source"))):
        return
    for pk, name, source in tqdm(rows, "Lossless copies", unit="image", disable=None, leave=False):
        try:
            copy = _copy_of(source)
        except (FileNotFoundError, InputError) as error:
            _require_own_storage(apps)
            logger.warning(
                "The image %s gets no lossless copy, as %s cannot be read: %s", name, source, error
            )
        else:
            images.filter(pk=pk).update(lossless=copy)


def _copy_of(source: str) -> str:
    from studies.stimuli.imaging.decoding import decode
    from studies.stimuli.imaging.encoding import encode_png, is_plain_png

    data = files.read(source)
    image = decode(data).image
    if is_plain_png(data, image):
        return source
    # Not a random name, so that what an interrupted upgrade left behind is replaced.
    name = f"{source.partition('.')[0]}.lossless.png"
    default_storage.delete(name)
    return default_storage.save(name, ContentFile(encode_png(image)))


def _require_own_storage(apps: Any) -> None:
    """In the wrong bucket every file seems lost, and this migration does not run twice."""
    for marker in apps.get_model("cogsite", "Installation").objects.values_list("marker", flat=True):
        if not default_storage.exists(marker):
            raise InputError(
                "The upgrade needs this database's files, and they are not where it looks for them. Check "
                "COGSITE_HOME and the COGSITE_S3_ variables. If those are right, run `cogsite adopt` first."
            )


class Migration(migrations.Migration):
    # Each image is committed by itself, so an interrupted upgrade goes on where it stopped.
    atomic = False

    dependencies = [("studies", "0008_fill_in_faults"), ("cogsite", "0001_initial")]

    operations = [migrations.RunPython(make_copies, migrations.RunPython.noop)]
