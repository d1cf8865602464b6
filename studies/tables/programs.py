"""What Qualtrics, jsPsych, PsychoPy, Prolific, R and pandas add to a table."""

import re

import numpy as np
import pandas as pd

from studies.tables.table import Table
from studies.tables.text import header_key

QUALTRICS, JSPSYCH, PSYCHOPY = "Qualtrics", "jsPsych", "PsychoPy"
ROW_NAMES = re.compile(r"|Unnamed: ?\d+(?:\.\d+)?|\.\.\.\d+|row\.?_?names?|index|level_0", re.IGNORECASE)
RATER_HEADERS = (
    "participant rater rater_id participant_id subject subject_id worker worker_id observer observer_id "
    "judge assessor annotator respondent respondent_id voter subj user_id pid prolific_pid prolific_id "
    "response_id run_id"
)

# For each program: headers of which two give it away, and its other columns that hold no answers.
_COLUMNS = {
    QUALTRICS: (
        r"(start|end|recorded) ?date|response ?id|duration.*seconds.*|distribution ?channel|user ?language",
        r"ip ?address|progress|finished|recipient.*|external ?(data ?)?reference|location.*itude"
        r"|q_(total|recaptcha|relevantid|ballot|duplicate|language|url).*"
        r"|.*[_ ](first.click|last.click|page.submit|click.count)|.*_do(_.*)?|sc0",
    ),
    JSPSYCH: (
        r"trial_type|trial_index|time_elapsed|internal_node_id|plugin_version",
        r"rt|slider_start|success|timeout|failed_(images|audio|video)|view_history|question_order"
        r"|recorded_at|source_code_version|ip|user_agent|(screen_|window_)?(width|height)",
    ),
    PSYCHOPY: (
        r".+\.(this(repn|trialn|n|index)|ran|started|stopped)|thisrow\.t|this(repn|trialn|n)"
        r"|psychopyversion|expname|framerate",
        r".+\.(rt|duration|corr|order|history|x|y|time|\w+button|timeson|timesoff|numclicks)"
        r"|date|expstart|expversion|session|os|notes",
    ),
}
_QUALTRICS_LABELS = {"Start Date", "Response ID", "Response Type", "Recorded Date"}
_QUALTRICS_UNUSED = {
    "preview": {"1", "17", "survey preview", "offline survey preview", "preview"},
    "test response": {"2", "survey test", "test"},
    "spam": {"8", "9", "12", "spam", "survey preview spam", "imported spam"},
}
_QUALTRICS_USED = {"", "0", "4", "16", "ip address", "normal", "imported", "offline"}
_PROLIFIC_UNUSED = {
    "rejected": "rejected",
    "returned": "returned",
    "timedout": "timed out",
    "screenedout": "not included",
}


def leave_out_header_rows(table: Table) -> None:
    """Files joined end to end repeat their header, and Qualtrics has up to two more rows of it."""
    grid, repeats = table.cells.to_numpy(), np.arange(len(table.cells))
    for column, text in enumerate(table.written.values()):
        cells, key = grid[repeats, column], header_key(text)
        alike = {cell for cell in set(cells) if header_key(cell) == key}
        repeats = repeats[[cell in alike for cell in cells]] if alike else repeats[:0]
    table.leave_out(pd.Series(True, table.cells.index[repeats]), "header")

    opening = table.cells.head(2).to_numpy().tolist()
    for at in reversed(range(len(opening))):
        if any(cell.startswith('{"ImportId"') for cell in opening[at]) or _QUALTRICS_LABELS & {*opening[at]}:
            table.program = QUALTRICS
            extra = table.cells.iloc[:, 0].isin([row[0] for row in opening[: at + 1]])
            alike = table.cells[extra].to_numpy().tolist()
            table.leave_out(
                pd.Series([row in opening[: at + 1] for row in alike], extra.index[extra]), "header"
            )
            return


def recognise_program(table: Table) -> None:
    for program, (telling, _) in _COLUMNS.items():
        pattern = re.compile(telling, re.IGNORECASE)
        if not table.program and sum(bool(pattern.fullmatch(header)) for header in table.written) > 1:
            table.program = program
    if table.program:
        own = re.compile("|".join(_COLUMNS[table.program]), re.IGNORECASE)
        table.ignore(filter(own.fullmatch, table.undecided()), f"{table.program}’s own record")


def leave_out_non_answers(table: Table) -> None:
    """Previews, tests, spam and unfinished responses in Qualtrics, and submissions that Prolific refused."""
    headers = {header_key(each): each for each in table.written if each not in table.declared_columns}
    if table.program == QUALTRICS:
        known = _QUALTRICS_USED.union(*_QUALTRICS_UNUSED.values())
        for header in filter(None, map(headers.get, ("status", "distributionchannel"))):
            values = table.cells[header].str.lower()
            for why, unused in _QUALTRICS_UNUSED.items():
                table.leave_out(values.isin(unused), why)
            # A status that Qualtrics does not give was added by someone, and may be a rejection.
            if values.isin(known).all() or header != headers.get("status"):
                table.ignore([header], "tells previews from answers")
        if finished := headers.get("finished"):
            table.leave_out(
                table.cells[finished].str.lower().isin(["false", "0", "falsch", "faux"]), "unfinished"
            )
    if (status := headers.get("status")) and not table.column("included"):
        keys = table.cells[status].map({cell: header_key(cell) for cell in table.cells[status].unique()})
        for key, why in _PROLIFIC_UNUSED.items():
            table.leave_out(keys == key, why)
