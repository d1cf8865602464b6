"""Read a table of ratings into a data set."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.datasets.attribute_table import AttributeTable, attribute_name
from analysis.fusion.stats.syntax.model_text import name_key
from analysis.inputs import responses
from analysis.ratings.tables.layouts import ATTRIBUTES, LONG
from analysis.ratings.tables.reading import UNANSWERED, UNDECIDED, RatingTable, read_ratings
from cogsite.common.wording import counted, name_some
from cogsite.errors import InputError
from studies.tables import Declarations, Refusal, how
from studies.tables.doubts import ROW_NUMBERS
from studies.tables.programs import ROW_NAMES

MAX_MEANS = 20_000_000


def read_data_set(
    data: bytes,
    *,
    name: str,
    declared: Declarations | None = None,
    decimal: str | None = None,
    ranges: Mapping[str, Sequence[float]] | None = None,
    simulated: bool = False,
    joined: bool = False,
) -> AttributeTable:
    """Raises InputError, naming the line and the value, for anything that cannot be read safely.

    `decimal` is "point" or "comma", and `ranges` declares the ends of scales. The file can mark itself
    as simulated too. `joined` says that its images are to be matched with those of other tables.
    """
    declared = declared or Declarations()
    scales = {attribute: (low, high) for attribute, (low, high) in (ranges or {}).items()}
    declared = replace(declared, decimal=decimal or declared.decimal, scales={**declared.scales, **scales})
    table = read_ratings(data, name=name, declared=declared, single=False)
    if joined and "image" not in table.rows:
        _refuse_numbered_rows(table)
    return data_set_of(table, simulated=simulated)


def _refuse_numbered_rows(table: RatingTable) -> None:
    for header, _, why in table.account.columns:
        if why == ROW_NUMBERS and not ROW_NAMES.fullmatch(header) and not header.startswith("column "):
            raise InputError(
                f"{table.name}: the column “{header}” looks like row numbers or ids. If other tables number "
                f"the same images alike, say that it names them"
                f"{how('column', f'{table.name}:{header}=image')}. "
                f"Otherwise leave it out{how('ignore', f'{table.name}:{header}')}."
            )


def data_set_of(table: RatingTable, *, simulated: bool) -> AttributeTable:
    try:
        return _averaged(table, simulated)
    except InputError as error:
        raise Refusal(str(error), table.account) from None


def _averaged(table: RatingTable, simulated: bool) -> AttributeTable:
    rows, account, names = table.rows, table.account, _attribute_names(table)
    image, images = pd.factorize(rows.get("image", rows.index))
    attributes = list(dict.fromkeys(names.values()))
    if len(attributes) * len(images) > MAX_MEANS:
        raise InputError(
            f"{table.name} has {counted(len(attributes), 'attribute')} for {counted(len(images), 'image')}. "
            f"A data set holds up to {MAX_MEANS:,} means."
        )
    places = {attribute: at for at, attribute in enumerate(attributes)}
    column = rows["attribute"].map({text: places[name] for text, name in names.items()}).to_numpy(int)
    groups = rows["rating"].groupby(image * len(attributes) + column).agg(["mean", "count"])
    means = np.full((len(images), len(attributes)), np.nan)
    means.flat[groups.index] = groups["mean"]

    notes = left_out_notes(
        {why: n for why, n in table.left_out.items() if why not in (UNDECIDED, UNANSWERED)}
    )
    skipped = [
        header
        for header, role, why in account.columns
        if not role and why not in ("as declared", "not needed")
    ]
    if skipped and not account.headers_are_personal:
        notes.append(f"Columns that hold no ratings were skipped: {name_some(skipped, 8)}.")
    if account.layout in (LONG, ATTRIBUTES) and groups["count"].max() > 1:
        notes.append(averaging_note(account.rows, len(images)))
    data_set = AttributeTable.from_means(
        table.name,
        pd.DataFrame(means, images if "image" in rows else None, attributes),
        ranges={names[attribute]: ends for attribute, ends in table.scales.items()},
        simulated=simulated or table.simulated,
        notes=notes,
    )
    return replace(data_set, account=account.kept())


def _attribute_names(table: RatingTable) -> dict[str, str]:
    """As a model can write them. In a column of attributes, "Sharp" is "sharp"; as headers, they clash."""
    spellings: dict[str, str] = {}
    for text in table.attributes:
        first = spellings.setdefault(name_key(text), text)
        if first != text and table.account.layout == ATTRIBUTES:
            raise InputError(f"{table.name} has more than one column named “{text}”. Rename or remove one.")
    return {text: attribute_name(spellings[name_key(text)]) for text in table.attributes}


def left_out_notes(left_out: Mapping[str, int]) -> list[str]:
    return [f"Rows left out: {responses.describe_left_out(left_out)}."] if left_out else []


def averaging_notes(counts: pd.DataFrame, rows: int) -> list[str]:
    """`counts` has the number of ratings by image and attribute."""
    return [averaging_note(rows, len(counts))] if (counts > 1).any(axis=None) else []


def averaging_note(rows: int, images: int) -> str:
    return f"{counted(rows, 'row')} were averaged into {counted(images, 'image')}."
