"""Read cells as answers on a scale: labels, codes for no answer, and values that cannot be meant."""

import re
from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from cogsite.common.wording import counted, name_some
from cogsite.errors import InputError
from studies.tables.declarations import EVERY, Declarations, how, is_about
from studies.tables.numbers import looks_numeric, to_numbers
from studies.tables.outliers import far_values
from studies.tables.summaries import refuse_summary_rows
from studies.tables.table import Table
from studies.tables.text import IMAGE_FILE, is_missing

_POINT = r"(?P<point>[+\N{MINUS SIGN}-]?(?:0|[1-9]\d{0,2}))"
_WORDS = r"(?P<words>[^\W\d_][^\d]*?)"
_LABELLED = (
    re.compile(rf"\(?{_POINT}\s*(?:[-\N{{EN DASH}}\N{{EM DASH}}=:(\n]|[.)]\s)\s*{_WORDS}\)?"),
    re.compile(rf"{_WORDS}\s*(?:[=:(\n]|\s[-\N{{EN DASH}}]\s)\s*{_POINT}\)?"),
)
_NO_OPINION = re.compile(
    r"(don.?t|do not|can.?t|cannot) (know|tell|say|judge)|not applicable|prefer not"
    r"|no (answer|opinion)|^n/?a$",
    re.IGNORECASE,
)
_MAX_LABEL_LENGTH = 200


def as_number(cell: str, declared: Declarations) -> str:
    """An answer such as "1 - Not at all", or one whose words were declared, as "1"; others unchanged."""
    for words, number in declared.answers.items():
        if words.casefold() == cell.casefold():
            return f"{number:g}".replace(".", "," if declared.decimal == "comma" else ".")
    if len(cell) > _MAX_LABEL_LENGTH or IMAGE_FILE.search(cell):
        return cell
    match = next(filter(None, (pattern.fullmatch(cell) for pattern in _LABELLED)), None)
    # "8 - Don't know" is no point of the scale. It stays text, and so must be declared.
    return match["point"] if match and not _NO_OPINION.search(match["words"]) else cell


def read_values(
    table: Table,
    cells: pd.DataFrame,
    attributes: np.ndarray | None = None,
    *,
    labels: pd.Series | None = None,
    stated: Mapping[str, tuple[float, float]] | None = None,
) -> pd.DataFrame:
    """The numbers in some of the table's cells, with NaN for no answer.

    `attributes` names what each cell measures, by column or as a column of rows; by default its header does.
    `labels` name the rows, which helps to find those that are totals or averages.
    `stated` are the scales that the file itself gives, by attribute.
    """
    declared = table.declared
    of_cell, names = pd.factorize(np.ravel(cells.columns if attributes is None else attributes))
    shape = (1, -1) if attributes is None or attributes.ndim == 1 else (-1, 1)
    of_cell = np.broadcast_to(of_cell.reshape(shape), cells.shape).ravel()
    for name in [*declared.scales, *declared.no_answer]:
        if name != EVERY and not any(is_about(name, attribute) for attribute in names):
            raise InputError(f"{table.name} has no attribute “{name}”. It has {name_some(list(names), 12)}.")
    order = np.argsort(of_cell, kind="stable")
    places = dict(zip(names, np.split(order, np.cumsum(np.bincount(of_cell))[:-1]), strict=False))

    codes, spellings = pd.factorize(cells.to_numpy().ravel())
    plain = np.array([as_number(cell, declared) for cell in spellings], dtype=object)
    if labelled := [cell for cell, number in zip(spellings, plain, strict=True) if cell != number]:
        table.notes.append(f"Answers such as {name_some(labelled, 2)} were read as their numbers.")
    texts = plain[codes]
    for attribute, at in places.items() if declared.no_answer else ():
        words = {code.casefold() for code, _ in _codes(declared, attribute) if not looks_numeric(code)}
        if words:
            texts[at[[cell.casefold() in words for cell in spellings[codes[at]]]]] = ""
    grid = pd.DataFrame(texts.reshape(cells.shape), cells.index, cells.columns, dtype=object)
    values = to_numbers(grid, name=table.name, decimal=declared.decimal).to_numpy().ravel().copy()

    reading = _Reading(table, cells, values, places)
    reading.blank_codes()
    if declared.no_answer:
        given = ~np.array([is_missing(cell) for cell in spellings], bool)[codes]
        every = list(dict.fromkeys(code for each in declared.no_answer.values() for code in each))
        blanked = counted(int((given & np.isnan(values)).sum()), "cell")
        table.notes.append(f"{blanked} held a code for no answer: {name_some(every, 8)}.")
    numbers = pd.DataFrame(values.reshape(cells.shape), cells.index, cells.columns)
    refuse_summary_rows(table, numbers, labels)
    for attribute in places:
        reading.check(attribute, declared.scale_of(attribute) or (stated or {}).get(attribute))
    table.notes += [
        f"The scale{f' of “{name}”' if name else ''} was declared as {low:g} to {high:g}."
        for name, (low, high) in declared.scales.items()
    ]
    return numbers


def _codes(declared: Declarations, attribute: str) -> Iterator[tuple[str, bool]]:
    """Each code for no answer, and whether it was declared for this attribute by name."""
    for name, codes in declared.no_answer.items():
        if name == EVERY or is_about(name, attribute):
            yield from ((code, name != EVERY) for code in codes)


class _Reading:
    def __init__(self, table: Table, cells: pd.DataFrame, values: np.ndarray, places: dict[str, np.ndarray]):
        self.table, self.cells, self.values, self.places = table, cells, values, places

    def blank_codes(self) -> None:
        for attribute, at in self.places.items():
            given = [pair for pair in _codes(self.table.declared, attribute) if looks_numeric(pair[0])]
            codes = {
                float(re.sub(r"[ ']", "", code).replace(",", ".")): named
                for code, named in given
                if code.count(",") + code.count(".") < 2
            }
            own = self.values[at]
            coded = np.isin(own, list(codes))
            rest = own[~coded & ~np.isnan(own)]
            for code in [code for code, named in codes.items() if not named and len(self.places) > 1]:
                # 99 can be a code on a seven-point scale and an answer on the slider beside it.
                if len(rest) and (own == code).any() and 0 <= code <= 1.25 * rest.max() and rest.max() > 10:
                    raise self._refusal(
                        at[own == code][0],
                        f"which could be an answer on “{attribute}”. Name each attribute for which it is a "
                        f"code{how('no_answer', f'ATTRIBUTE={code:g}')}.",
                    )
            self.values[at[coded]] = np.nan

    def check(self, attribute: str, scale: tuple[float, float] | None) -> None:
        at, prefix = self.places[attribute], f"{attribute}=" * (len(self.places) > 1)
        own = self.values[at]
        if scale:
            # Averaging can leave a mean a rounding error beyond the end of its scale.
            slack = 1e-9 * (scale[1] - scale[0])
            wrong = (own < scale[0] - slack) | (own > scale[1] + slack)
        else:
            wrong = np.isin(own, far_values(own))
        if not wrong.any():
            return
        rest = own[~wrong]
        problem = (
            f"outside its range of {scale[0]:g} to {scale[1]:g}"
            if scale
            else f"far from the other values{f' of “{attribute}”' * bool(prefix)} "
            f"({np.nanmin(rest):g} to {np.nanmax(rest):g})"
        )
        raise self._refusal(
            at[wrong][0],
            f"{problem}. If that stands for no answer, declare the code"
            f"{how('no_answer', f'{prefix}{own[wrong][0]:g}')}. If it is an answer, declare a scale that "
            f"holds it{how('scale', f'{prefix}LOW..HIGH')}.",
        )

    def _refusal(self, place: int, problem: str) -> InputError:
        row, column = divmod(int(place), self.cells.shape[1])
        return InputError(
            f"{self.table.name}, line {self.cells.index[row]}: {self.cells.columns[column]} is "
            f"{self.values[place]:g}, {problem}"
        )
