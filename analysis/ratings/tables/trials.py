"""jsPsych and PsychoPy write a row for every screen. Keep those on which an image was rated."""

import json
import re
from contextlib import suppress

import pandas as pd

from cogsite.common.wording import name_some
from cogsite.errors import InputError
from studies.tables import how, is_missing
from studies.tables.programs import JSPSYCH, PSYCHOPY
from studies.tables.prompts import image_in
from studies.tables.table import Table
from studies.tables.text import IMAGE_FILE

_TAG = re.compile(r"<(?:p|div|img|h[1-6])[ >]")


def keep_image_trials(table: Table) -> None:
    image = table.column("image")
    if not image:
        return
    stimuli = table.cells[image].unique()
    # jsPsych's own columns may have been deleted, but its stimuli are still HTML.
    if not table.program and any(_TAG.search(cell) for cell in stimuli):
        table.program = JSPSYCH
    if table.program not in (JSPSYCH, PSYCHOPY):
        return
    names = {cell: image_in(cell) for cell in stimuli}
    table.cells = table.cells.assign(**{image: table.cells[image].map(names).astype(object)})
    files = table.program == JSPSYCH and any(map(IMAGE_FILE.search, names.values()))
    shown = table.where(image, IMAGE_FILE.search if files else lambda c: not is_missing(c) and c[0] != "<")
    if shown.any():
        table.leave_out(~shown, "showed no image")


def survey_answers(cells: pd.Series, attributes: pd.Series | None) -> pd.DataFrame | None:
    """jsPsych's survey screens answer with {"beauty": 3, "calm": 5}. None if these cells are not such.

    Where the rows name `attributes`, those come before the questions' names.
    """
    answers = {}
    for cell in cells.unique():
        if cell.startswith("{"):
            with suppress(ValueError, RecursionError):
                answers[cell] = {key: str(value) for key, value in json.loads(cell).items()}
        if cell not in answers and not is_missing(cell):
            return None
    rows = [answers.get(cell, {}) for cell in cells]
    if attributes is not None:
        rows = [
            {f"{name} {key}".strip() if len(row) > 1 else name or key: value for key, value in row.items()}
            for name, row in zip(attributes, rows, strict=True)
        ]
    return pd.DataFrame(rows, cells.index, dtype=object).fillna("") if any(rows) else None


def refuse_mixed_screens(table: Table, cells: pd.DataFrame) -> None:
    """Answers from two kinds of screen, or from a practice loop, must not pass for one attribute."""
    if table.program not in (JSPSYCH, PSYCHOPY):
        return
    answered = table.cells[~cells.map(is_missing).all(axis="columns").reindex(table.cells.index)]
    headers = [each for each in table.written if each not in table.declared_columns]
    judged = "trial_type" in headers and not table.column("attribute")
    if judged and len(kinds := list(answered["trial_type"].unique())) > 1:
        raise InputError(
            f"{table.name} has answers from the screens {name_some(kinds)}. Say which to use"
            f"{how('keep_rows', f'trial_type={kinds[0]}')}."
        )
    loops = [
        each for each in table.written if each.endswith(".thisN") and 0 < (answered[each] != "").mean() < 1
    ]
    if loops and cells.shape[1] == 1 and set(loops) <= set(headers):
        raise InputError(
            f"{table.name} has answers from more than one loop, and one may be practice: {name_some(loops)}. "
            f"Leave out the rows outside the loop that counts{how('drop_rows', f'{loops[-1]}=')}. "
            f"If all count, ignore those columns{how('ignore', '*.thisN')}."
        )
