"""Decide what a row and a column of a table of ratings stand for."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import filterfalse, islice
from statistics import median

import numpy as np
import pandas as pd

from analysis.ratings.tables.bookkeeping import leave_out_bookkeeping
from cogsite.common.wording import name_some
from cogsite.errors import InputError
from studies.tables import Role, Wanted, header_key, how, is_missing
from studies.tables.doubts import numeric_columns, refuse_ignoring_counts
from studies.tables.hints import names_times, names_trial_record
from studies.tables.numbers import holds_numbers, looks_numeric
from studies.tables.programs import JSPSYCH, PSYCHOPY, QUALTRICS, RATER_HEADERS, ROW_NAMES
from studies.tables.reading import no_column
from studies.tables.table import Table
from studies.tables.text import IMAGE_FILE
from studies.tables.values import as_number

LONG, ATTRIBUTES, RATERS, IMAGES = "long", "attributes", "raters", "images"
RATINGS = Wanted(
    roles=[
        Role(
            "image",
            "image image_id image_name img stimulus stimulus_id photo picture file file_name image_file "
            "image_path img_file stim stim_file stimulus_file face face_id item id",
        ),
        Role("rater", RATER_HEADERS, personal=True),
        Role("attribute", "question trait variable"),
        Role("rating", "value response score"),
        Role("ratings", many=True),
        *map(Role, ("set", "condition", "block", "scale_min", "scale_max", "cant_tell")),
        *map(Role, ("participant_kind", "included", "status", "trial_kind", "simulated")),
    ],
    layouts={
        LONG: "a row for each rating",
        ATTRIBUTES: "a column for each attribute",
        RATERS: "a column for each rater",
        IMAGES: "a column for each image",
    },
    answers=True,
)
# Qualtrics' Loop & Merge puts the number of the loop before the question's name.
LOOPED = re.compile(r"(\d+)_(.+)")

_RATER_WORDS = {"rater", "judge", "participant", "subject", "observer", "annotator", "coder", "worker"}
_RATER_LETTERS = {"p", "pp", "r", "s", "sub", "subj", "vp"}
_IMAGE_WORDS = {"image", "img", "pic", "picture", "photo", "face", "stim", "stimulus"}
_SAMPLE = 300


def settle_names(table: Table, *, single: bool) -> None:
    """Decide which columns name the images and the attributes. `single` says that raters must be known."""
    for role in ("status", *(() if single else ("set", "condition", "block"))):
        # Perceived status is an attribute of faces, and a data set has no sets.
        header = table.column(role)
        measured = header and holds_numbers(table.cells[header])
        if measured if role == "status" else not (measured and table.column("rater")):
            table.unassign(role)
    _settle_image(table)
    if header := table.column("attribute"):
        cells, image = table.cells[header], table.column("image")
        per_image = image and table.cells[image].is_unique
        if (holds_numbers(cells) and (per_image or not table.column("rating"))) or (
            per_image and not table.column("rating")
        ):
            table.unassign("attribute")


def _settle_image(table: Table) -> None:
    header, cells = table.column("image"), table.cells
    if header and header_key(header) not in ("id", "item", "face"):
        return
    files = [each for each, own in table.arrays().items() if each not in table.roles and _names_files(own)]
    if header:
        key = header_key(header)
        vague = has_vague_image(table)
        other_files = vague and any(_differ(cells[header], cells[each]) for each in files)
        numbers_ratings = vague and cells[header].is_unique and _has_images_and_raters(table)
        # "face" may as well say whether a photograph shows one.
        measured = key == "face" and not table.column("rater") and not cells[header].is_unique
        if other_files or numbers_ratings or (measured and holds_numbers(cells[header])):
            table.unassign("image")
    if table.column("image") or table.declared.layout == IMAGES:
        return
    first = next(iter(table.written))
    names_rows = first in table.undecided() and not holds_numbers(cells[first]) and cells[first].is_unique
    if names_rows and (ROW_NAMES.fullmatch(table.written[first]) or not table.column("rater")):
        table.assign(first, "image")
    elif len(files) == 1:
        table.assign(files[0], "image")


def has_vague_image(table: Table) -> bool:
    """Whether the images go by a header that raters, questions and row numbers have too."""
    header = table.column("image")
    return bool(header and header not in table.declared_columns and header_key(header) in ("id", "item"))


def _differ(names: pd.Series, others: pd.Series) -> bool:
    """Whether they group the rows in different ways."""
    return bool((pd.factorize(names)[0] != pd.factorize(others)[0]).any())


def _has_images_and_raters(table: Table) -> bool:
    """Whether a column's names repeat, and the raters or a second column of text tell those rows apart."""
    columns, rater = table.arrays(), table.column("rater")
    texts = [columns[each] for each in table.undecided() if not holds_numbers(columns[each])]
    if (names := next(filter(_repeats_names, texts), None)) is None:
        return False
    return bool(rater) or any(
        len(set(each)) <= len(each) / 2 and len(set(zip(names, each, strict=True))) == len(each)
        for each in texts
    )


def _repeats_names(cells: np.ndarray) -> bool:
    counts = list(Counter(filter(None, cells)).values())
    return len(counts) > 4 and median(counts) > 1


def _names_files(cells: np.ndarray) -> bool:
    filled = list(islice(filterfalse(is_missing, cells), _SAMPLE))
    return sum(bool(IMAGE_FILE.search(cell)) for cell in filled) > len(filled) / 2


def settle_layout(table: Table, *, single: bool) -> None:
    """Give the columns of ratings their role, and the table its layout."""
    if not _has_one_rating_column(table, single=single):
        table.unassign("rating")
        _find_ratings(table, single=single)
    columns = table.columns("rating") or table.columns("ratings")
    table.layout = table.declared.layout or _layout(table, columns, single=single)
    if table.layout == LONG or (table.layout == ATTRIBUTES and table.column("attribute")):
        if len(columns) > 1:
            raise InputError(
                f"{table.name} has a row for each rating, and numbers in {name_some(columns)}. "
                f"Say which column holds the ratings{how('column', f'{columns[0]}=rating')}, or that it "
                f"has {RATINGS.layouts[RATERS]}{how('layout', RATERS)}."
            )
        table.roles[columns[0]] = "rating"
        refuse_ignoring_counts(table)
    elif table.layout in (RATERS, IMAGES):
        _name_rows(table, "image" if table.layout == RATERS else "rater")
        _refuse_strangers(table, table.layout)
    _refuse_unnamed(table, single=single)


def _has_one_rating_column(table: Table, *, single: bool) -> bool:
    header = table.column("rating")
    if not header or table.columns("ratings"):
        return False
    return bool(
        header in table.declared_columns
        or table.column("attribute")
        or table.program == JSPSYCH
        or table.declared.layout == LONG
        or (single and header_key(header) == "rating")
    )


def _find_ratings(table: Table, *, single: bool) -> None:
    image, rater = table.column("image"), table.column("rater")
    namers = {key for role in RATINGS.roles[:2] for key in role.keys} - {"face"}
    table.ignore([each for each in table.undecided() if header_key(each) in namers], "a second name")
    trials = table.program in (JSPSYCH, PSYCHOPY) or (rater and image)
    if rater or table.program:
        kept = [each for each in table.undecided() if names_trial_record(each)]
        table.ignore(kept, "bookkeeping")
    if table.program == PSYCHOPY and any(each.endswith(".response") for each in table.undecided()):
        others = [each for each in table.undecided() if not each.endswith((".response", ".keys"))]
        table.ignore(others, "no response")
    numeric = _holding_numbers(table)
    if trials and rater:
        numeric = _without_constant(table, numeric, rater, "the same for all of a rater’s rows")
        if single and image:
            numeric = _without_constant(table, numeric, image, "the same for all of an image’s rows")
    if image and not table.cells[image].is_unique:
        refuse_ignoring_counts(table, weights=False)
    # Milliseconds that never repeat are no ids.
    for header in filter(names_times, numeric):
        table.assign(header, "ratings")
    within = [header for header in (image, rater) if header]
    if not numeric_columns(table, role="ratings", naming="image", within=within, numeric=set(numeric)):
        raise InputError(
            f"{table.name} has no column of ratings. Write them as plain numbers, without units, or say what "
            f"each answer in words counts as{how('answer', 'Agree=4')}."
        )
    leave_out_bookkeeping(table)


def _holding_numbers(table: Table) -> list[str]:
    """Labelled answers count as numbers, and codes for no answer as empty cells."""
    declared, undecided = table.declared, table.undecided()
    codes = {code.casefold() for each in declared.no_answer.values() for code in each}
    numeric = []
    for header, cells in zip(undecided, table.cells[undecided].to_numpy().T, strict=True):
        filled = [*islice((c for c in cells if not is_missing(c) and c.casefold() not in codes), _SAMPLE)]
        if holds_numbers(filled):
            numeric.append(header)
            continue
        plain = [as_number(cell, declared) for cell in filled]
        # Only the ends of a scale may be in words, and a skewed attribute is mostly at one end.
        points = set(filter(looks_numeric, plain))
        if holds_numbers(plain) or (len(points) > 2 and holds_numbers(set(plain))):
            numeric.append(header)
    return numeric


def _without_constant(table: Table, headers: list[str], group: str, why: str) -> list[str]:
    """A rater's age is on each of their rows, and is no rating."""
    codes, names = pd.factorize(table.cells[group])
    if len(codes) - len(names) < 3:
        return headers
    grid = table.cells[headers].to_numpy()
    same = (grid == grid[np.unique(codes, return_index=True)[1]][codes]).all(axis=0)
    if same.all():
        return headers
    table.pass_over([header for header, constant in zip(headers, same, strict=True) if constant], why)
    return [header for header, constant in zip(headers, same, strict=True) if not constant]


def _layout(table: Table, columns: Sequence[str], *, single: bool) -> str:
    image, rater = table.column("image"), table.column("rater")
    if len(columns) == 1:
        return LONG if rater or table.column("attribute") or table.column("rating") else ATTRIBUTES
    if image and rater:
        return ATTRIBUTES
    stems = {_stem(header) for header in columns}
    for layout in (IMAGES,) if rater else (IMAGES, RATERS):
        if sum(_is_named_like(table, header, layout) for header in columns) > max(1, len(columns) / 2):
            return layout
    lettered = bool(image) and len(stems) == 1 and stems <= _RATER_LETTERS
    if lettered and single:
        return RATERS
    if lettered or single:
        choices = [IMAGES] if rater else [RATERS, ATTRIBUTES if lettered else IMAGES]
        ways = ", or ".join(f"{RATINGS.layouts[each]}{how('layout', each)}" for each in choices)
        lacking = "" if lettered else f"no column named “{'image' if rater else 'rater'}”, and "
        raise InputError(
            f"{table.name} has {lacking}numbers in {name_some(list(columns))}. Say whether it has {ways}."
            + ("" if lettered else f" Or name the missing column{how('column', 'HEADER=ROLE')}.")
        )
    return ATTRIBUTES


def _stem(header: str) -> str | None:
    """The word in "Rater 12" or "judge_a"."""
    match = re.fullmatch(r"([^\W\d_]+)[\s_.#-]*(?:\d+|(?<=[\s_])\w)", header)
    return match[1].lower() if match else None


def _is_named_like(table: Table, header: str, layout: str) -> bool:
    if layout == RATERS:
        return _stem(header) in _RATER_WORDS
    looped = table.program == QUALTRICS and LOOPED.fullmatch(header)
    return bool(looped or IMAGE_FILE.search(header) or _stem(header) in _IMAGE_WORDS)


def _name_rows(table: Table, role: str) -> None:
    """With a column for each rater, a row is an image, and the other way round."""
    table.headers_are_personal = role == "image"
    other = "rater" if role == "image" else "image"
    if header := table.column(other):
        if header in table.declared_columns or table.column(role):
            raise InputError(
                f"With a column for each {other}, “{header}” cannot name the {other}s too. Leave it out"
                f"{how('ignore', header)}, or choose another layout{how('layout', ATTRIBUTES)}."
            )
        table.roles[header] = role
    first = next(iter(table.written))
    counts_up = table.cells[first].tolist() == [str(number + 1) for number in range(len(table.cells))]
    if counts_up and not table.column(role) and first not in table.declared_columns:
        table.roles[first] = role


def _refuse_strangers(table: Table, layout: str) -> None:
    """Among columns that are named alike, "age" or "mean" is neither an image nor a rater."""
    shapes = {
        header: _is_named_like(table, header, layout) or re.sub(r"\d+", "#", header)
        for header in table.columns("ratings")
    }
    for usual, count in Counter(shapes.values()).most_common(1):
        strangers = [each for each in shapes if shapes[each] != usual and each not in table.declared_columns]
        if strangers and count > max(1, len(shapes) / 2):
            raise InputError(
                f"{table.name} has {RATINGS.layouts[layout]}, and “{strangers[0]}” is not named like the "
                f"others. Leave it out{how('ignore', strangers[0])}, or say that it is one"
                f"{how('column', f'{strangers[0]}=ratings')}."
            )


def _refuse_unnamed(table: Table, *, single: bool) -> None:
    rater = table.column("rater")
    if table.layout != IMAGES and not table.column("image"):
        if rater and not table.cells[rater].is_unique:
            raise InputError(
                f"{table.name} has several rows for each rater, and no column named “image”. "
                f"Say which column names the images{how('column', 'HEADER=image')}. It has {table.listing()}."
            )
        if table.layout != RATERS and (single or table.column("attribute")):
            raise no_column(table, "image")
        _refuse_repeated_names(table)
    if single and table.layout in (LONG, ATTRIBUTES) and not rater:
        raise InputError(
            f"{table.name} has no column named “rater” or “participant”. Say which column tells who rated"
            f"{how('column', 'HEADER=rater')}. It has {table.listing()}."
        )


def _refuse_repeated_names(table: Table) -> None:
    """Each row is about to count as an image, which is wrong if some column names the same one again."""
    if table.column("rater"):
        return
    columns = table.arrays()
    for header in table.ignored_for("holds no numbers"):
        if _repeats_names(columns[header]):
            raise InputError(
                f"{table.name} has no column named “image”, and “{header}” has names that repeat. Say which "
                f"column names the images{how('column', f'{header}=image')}. If each row is another image, "
                f"leave that column out{how('ignore', header)}."
            )
