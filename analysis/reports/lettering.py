"""Fitting names into figures, in any script."""

import base64
import io
import textwrap
import unicodedata
from collections.abc import Iterable
from functools import cache, lru_cache
from importlib.resources import files

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text

FONT, CJK_FONT = "DejaVu Sans", "Noto Sans CJK JP"
# Follows each wide letter while a text is measured or cut, so that the letter counts twice.
_PAD = "\0"


def text_width(text: str) -> int:
    """In Latin letters, of which a Chinese, Japanese or Korean one takes the room of two."""
    return len(_padded(text))


def shorten(text: str, limit: int) -> str:
    """Cut from the middle, because file names tend to differ at their ends."""
    if len(padded := _padded(text)) <= limit:
        return text
    tail = (limit - 1) // 2
    return f"{padded[: limit - 1 - tail]}…{padded[-tail:]}".replace(_PAD, "")


def wrap(text: str, width: int, *, break_long_words: bool = True) -> list[str]:
    """Scripts with wide letters have no spaces to break at, so their words are always broken."""
    lines = textwrap.wrap(_padded(text), width, break_long_words=break_long_words or _padded(text) != text)
    return [line.replace(_PAD, "") for line in lines if line != _PAD]


def supply_letters(figure: Figure) -> str:
    """Add the second font to the texts that need it. Returns the letters that come from that font."""
    letters = set[str]()
    for text in figure.findobj(Text):
        lacking = _lacking(text.get_text(), FONT)
        if supplied := lacking - _lacking(lacking, CJK_FONT):
            # That font has one weight.
            text.set(fontfamily=[FONT, CJK_FONT, "sans-serif"], fontweight="normal")
            letters |= supplied
    return "".join(sorted(letters))


def with_font(svg: bytes, letters: str) -> bytes:
    """The SVG with these letters of the second font inside, since its reader may have no such font."""
    rule = b'@font-face{font-family:"%b";src:url(data:font/otf;base64,%b)}' % (
        CJK_FONT.encode(),
        _subset(letters),
    )
    return svg.replace(b"</style>", rule + b"</style>", 1)


def can_draw(text: str) -> bool:
    return not _lacking(_lacking(text, FONT), CJK_FONT)


@lru_cache(maxsize=16)
def _subset(letters: str) -> bytes:
    from fontTools import subset, ttLib

    content, unused = io.BytesIO(), ["GSUB", "GPOS", "BASE", "DSIG", "VORG", "vhea", "vmtx"]
    with ttLib.TTFont(_cjk_file(), recalcTimestamp=False, recalcBBoxes=False) as font:
        cutter = subset.Subsetter(subset.Options(hinting=False, drop_tables=unused))
        cutter.populate(text=letters)
        cutter.subset(font)
        font.save(content)
    return base64.b64encode(content.getvalue())


def _cjk_file() -> str:
    return str(files("noto_cjk_sans_jp_regular") / "NotoSansCJKjp-Regular.otf")


def _padded(text: str) -> str:
    return "".join(letter + _PAD * (unicodedata.east_asian_width(letter) in "WF") for letter in text)


def _lacking(letters: Iterable[str], font: str) -> set[str]:
    return {letter for letter in letters if letter.isprintable() and ord(letter) not in _letters(font)}


@cache
def _letters(font: str) -> frozenset[int]:
    if font == CJK_FONT:
        font_manager.fontManager.addfont(_cjk_file())
    return frozenset(font_manager.get_font(font_manager.findfont(font)).get_charmap())
