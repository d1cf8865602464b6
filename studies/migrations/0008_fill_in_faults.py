"""Earlier releases kept only a set's last fault, as its note. The uploads' problems tell the others."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

from django.db import migrations

PICTURE = re.compile(r"\.(jpe?g|jfif|png|webp|gif|tiff?|bmp|avif|hei[cf])$", re.IGNORECASE)
TWO_IMAGES = re.compile(r"Two images were given for “(.*)”\.")
LACKS = "This set lacks {}."


def fill_in(apps: Any, schema_editor: Any) -> None:
    for collection in apps.get_model("studies", "Collection").objects.all():
        left_out: dict[str, dict[str, str]] = defaultdict(dict)
        uploads = list(collection.uploads.order_by("pk"))
        for upload in uploads:
            for path, set_name, condition in _left_out(upload):
                left_out[_folded(set_name)][_folded(condition)] = LACKS.format(path)
        # The page used to show only the last upload's problems.
        collection.uploads.filter(pk__in=[upload.pk for upload in uploads[:-1]]).update(dismissed=True)
        for row in collection.sets.filter(dropped=True).exclude(note=""):
            present = set(map(_folded, row.stimuli.values_list("condition", flat=True)))
            row.faults = {
                key: fault for key, fault in left_out[_folded(row.name)].items() if key not in present
            }
            if row.note.startswith("Held back"):
                row.faults[""] = row.note
            elif twice := TWO_IMAGES.fullmatch(row.note):
                row.faults[_folded(twice[1])] = row.note
            row.save(update_fields=["faults"])


def _left_out(upload: Any) -> Iterator[tuple[str, str, str]]:
    """Each picture that may be missing, with its set and condition."""
    if upload.layout == "table":
        yield from upload.table
    elif upload.layout != "single":
        for name, _ in upload.problems:
            path = PurePosixPath(name)
            if PICTURE.search(name):
                names = path.parent.name, path.stem
                yield (name, *names) if upload.layout == "set_folders" else (name, *names[::-1])


def _folded(label: str) -> str:
    return label.strip().casefold()


class Migration(migrations.Migration):
    dependencies = [("studies", "0007_faults_and_corrections")]

    operations = [migrations.RunPython(fill_in, migrations.RunPython.noop)]
