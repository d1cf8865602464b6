"""Pictures of text, for attention checks."""

import math
import textwrap
from functools import lru_cache
from importlib.metadata import distribution

from PIL import Image, ImageDraw, ImageFont

from studies.stimuli.imaging.encoding import encode_display

AREA_PX = 640 * 480
# A card with no text is invisible on the participant's page.
GROUND, PAGE = "#f0f0f0", "#d6d6d6"


@lru_cache(maxsize=64)
def card(text: str, shape: tuple[int, int]) -> bytes:
    """`text` on a grey card in the proportions of `shape`."""
    scale = math.sqrt(AREA_PX / (shape[0] * shape[1]))
    image = Image.new(
        "RGB", (max(round(shape[0] * scale), 1), max(round(shape[1] * scale), 1)), GROUND if text else PAGE
    )
    size = max(min(image.size) // 10, 1)
    # Pillow's own font has no accents.
    path = distribution("matplotlib").locate_file("matplotlib/mpl-data/fonts/ttf/DejaVuSans.ttf")
    lines = textwrap.fill(text, max(int(image.width / size / 0.66), 1))
    centre = (image.width / 2, image.height / 2)
    font = ImageFont.truetype(str(path), size)
    ImageDraw.Draw(image).multiline_text(centre, lines, "#111", font, anchor="mm", align="center")
    return encode_display(image)
