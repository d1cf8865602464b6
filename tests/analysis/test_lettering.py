import base64
import io
import re

from fontTools.ttLib import TTFont

from analysis.reports.figures import drawing, font_warnings
from analysis.reports.lettering import shorten, text_width, wrap


def drawn(name):
    files = {}
    with drawing(files, height=1, simulated=False) as axes:
        axes.set_yticks([0], [name])
    return files


def test_japanese_names_are_drawn_in_every_format():
    # Boxes in place of letters would look the same for both.
    cat, dog = drawn("猫"), drawn("犬")
    assert cat["png"] != dog["png"]
    assert b"NotoSansCJK" in cat["pdf"]
    assert ">猫<" in cat["svg"].decode()
    font = base64.b64decode(re.search(rb"font/otf;base64,([^)]*)", cat["svg"])[1])
    assert list(TTFont(io.BytesIO(font)).getBestCmap()) == [ord("猫")]


def test_other_figures_carry_no_second_font():
    assert not any(b"Noto" in content for content in drawn("café").values())


def test_only_letters_that_neither_font_has_are_warned_of():
    assert not font_warnings(["美しさ", "诡异", "이상한", "Ελλάδα"])
    assert font_warnings(["แมว"])


def test_wide_letters_take_the_room_of_two():
    name = "とても長い名前の属性です"
    assert text_width(shorten(name, 13)) == 13
    assert wrap(name, 12, break_long_words=False) == ["とても長い名", "前の属性です"]
