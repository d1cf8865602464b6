"""Images with a few figures under each, for reports/prediction/gallery.html."""

from collections.abc import Mapping
from typing import Any

from analysis.features.pictures import Picture
from analysis.reports.lettering import shorten
from analysis.reports.pages import thumbnail_url
from studies.stimuli.imaging.encoding import encode_thumbnail

GALLERY_SIZE = 6


def card(picture: Picture, figures: Mapping[str, float], mark: str = "") -> dict[str, Any]:
    return {
        "name": shorten(picture.name.rpartition("/")[2], 28),
        "url": thumbnail_url(encode_thumbnail(picture.decode())),
        "figures": [(label, three_digits(value)) for label, value in figures.items()],
        "mark": mark,
    }


def three_digits(value: float) -> str:
    """Ratings come on any scale, so a fixed number of decimals would not suit them all."""
    text = (
        f"{value:,.0f}" if abs(value) >= 99.95 else f"{value:#.3g}" if abs(value) >= 0.1 else f"{value:z.3f}"
    )
    return text.replace("-", "\N{MINUS SIGN}")
