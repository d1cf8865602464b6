"""A set's images as PNG files, for other programs to score. Encoding is too slow to leave to a download."""

from PIL.Image import Image

from studies import files
from studies.imaging.decoding import decode
from studies.imaging.encoding import encode_png, is_plain_png
from studies.models import Stimulus


def store_lossless(store: files.Store, stimulus: Stimulus, *, source: bytes, image: Image) -> None:
    """Set `stimulus.lossless`, without saving the row. `image` is `source` decoded."""
    plain = is_plain_png(source, image)
    stimulus.lossless = stimulus.source.name if plain else store(encode_png(image), ".png")


def stored_png(stimulus: Stimulus) -> str:
    """Its name in storage. An image that has no such file yet gets one now."""
    # A revision was stored as such a PNG.
    if stimulus.parent_id:
        return str(stimulus.source.name)
    if not stimulus.lossless:
        source = files.read(stimulus.source.name)
        with files.storing(stimulus.collection.project_id) as store:
            store_lossless(store, stimulus, source=source, image=decode(source).image)
            taken = Stimulus.objects.filter(pk=stimulus.pk, lossless="").update(lossless=stimulus.lossless)
        if not taken:
            # Another download came first.
            files.delete_on_commit({str(stimulus.lossless.name)} - {str(stimulus.source.name)})
            stimulus.refresh_from_db(fields=["lossless"])
    return str(stimulus.lossless.name)
