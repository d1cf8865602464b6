"""Columns that seem to say which rows count."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from cogsite.common.wording import name_some
from cogsite.errors import InputError
from studies.tables.declarations import how
from studies.tables.hints import names_background
from studies.tables.numbers import holds_numbers, plain_number
from studies.tables.table import Table
from studies.tables.text import header_key, header_words, is_missing

_VERDICT_HEADER = re.compile(
    r"status|reject\w*|exclu\w*|includ\w*|approv\w*|accepted|(in)?valid|pass(ed)?|fail(ed)?|attention|attn|catch"
    r"|drop(ped)?|discard\w*|removed?|omit|keep|usable|outlier|flag(ged)?|finished|(in)?completed?|practice|bot"
    r"|aus(ge)?schl\w+"
)
_SPSS_FILTER = "filter_$"
_VERDICT = re.compile(
    r"rejected|excluded?|returned|timedout|failed|fail|invalid|withdrawn|incomplete|practice|preview"
    r"|attentioncheck|catch(trial)?"
)
_KNOWN_STATUSES = {"approved", "awaitingreview", "submitted", "complete", "completed", "finished", "ok"}
_KNOWN_STATUSES |= {"excluded", "surplus", "inprogress", "droppedout", "screenedout"}
_MAX_VERDICTS = 8
# One of any pair gives it away. The second line is Excel's TRUE.
_YES_OR_NO = re.compile(
    r"yes|no|n|ja|nein|nee|nej|oui|non|sí|si|sim|tak|да|是|はい|ok|selected"
    r"|true|wahr|vrai|verdadero|verdadeiro|vero|waar|sant|prawda|истина"
)
_OWN_RECORD = {"set", "passed", "pixel_ratio", "focus_losses", "resumed", "input", "exposure_interrupted"}


def refuse_ignoring_verdicts(table: Table) -> None:
    """Refuse a column whose header or words are a verdict, unless the researcher has declared it."""
    status = None if table.column("included") else table.column("status")
    columns = table.arrays()
    for header in [*table.undecided(), *filter(None, [status])]:
        if header in table.declared_columns or _is_own_record(table, header):
            continue
        values = list(dict.fromkeys(columns[header]))
        if not 1 < len(values) <= _MAX_VERDICTS:
            continue
        filled = [value for value in values if not is_missing(value)]
        if holds_numbers(values):
            # A rated attribute may well be called "status" or "attention".
            doubtful = (
                len(filled) <= 2 and {*map(plain_number, filled)} <= {0, 1, 2} and _names_verdict(header)
            )
        elif header == status:
            doubtful = not set(map(header_key, values)) <= _KNOWN_STATUSES
        else:
            doubtful = _names_verdict(header) or any(
                _VERDICT.fullmatch(header_key(value)) for value in values
            )
        if doubtful and filled:
            raise _refusal(table, header, filled)


def refuse_ignoring_marks(table: Table, raters: pd.Series, rated: Sequence[str] = ()) -> None:
    """Under any header, a yes or no about each rater may exclude some. `raters` is by line.

    The unused columns are in question, and those of `rated` that were not declared.
    """
    codes, names = pd.factorize(raters[table.cells.index])
    firsts, columns = np.unique(codes, return_index=True)[1], table.arrays()
    for header in (*table.unexplained(), *rated):
        cells = columns[header]
        counts = Counter(cells[firsts])
        if not 1 < len(counts) <= 3 or (cells != cells[firsts][codes]).any():
            continue
        if header in table.declared_columns or names_background(header) or _is_own_record(table, header):
            continue
        filled = [value for value in counts if not is_missing(value)]
        # With a row for each rater it may be an answer or a comment, unless it briefly marks a few.
        brief = max(counts.values()) >= 2 * len(codes) / 3 and (len(filled) > 1 or len("".join(filled)) < 3)
        if _are_marks(filled) and (brief or len(names) < len(codes)):
            raise _refusal(table, header, filled)


def _are_marks(filled: list[str]) -> bool:
    """A mark beside empty cells, 0 and 1, or yes and no."""
    if len(filled) == 1:
        return filled[0].isalpha() or plain_number(filled[0]) == 1
    in_words = any(_YES_OR_NO.fullmatch(value.casefold()) for value in filled)
    return len(filled) == 2 and (in_words or {*map(plain_number, filled)} == {0, 1})


def _is_own_record(table: Table, header: str) -> bool:
    """In cogsite's own exports these exclude nobody. "passed" is about the checks."""
    return header in _OWN_RECORD and bool(table.column("trial_kind"))


def _names_verdict(header: str) -> bool:
    return header.lower() == _SPSS_FILTER or any(map(_VERDICT_HEADER.fullmatch, header_words(header)))


def _refusal(table: Table, header: str, values: list[str]) -> InputError:
    return InputError(
        f"{table.name}: the column “{header}” seems to say which rows count, with "
        f"{name_some(values)}. Name the rows to use{how('keep_rows', f'{header}=VALUE')} or to leave "
        f"out{how('drop_rows', f'{header}=VALUE')}. If all count, ignore it{how('ignore', header)}."
    )
