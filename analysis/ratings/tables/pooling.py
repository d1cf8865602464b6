"""An image's rows are averaged, which is wrong if a column tells them apart or marks some raters."""

import numpy as np
import pandas as pd

from analysis.ratings.tables.layouts import ATTRIBUTES, LONG, has_vague_image
from cogsite.common.wording import name_some
from cogsite.errors import InputError
from studies.tables import how
from studies.tables.hints import names_times, names_trial_record
from studies.tables.numbers import holds_numbers
from studies.tables.programs import JSPSYCH
from studies.tables.prompts import PROMPT
from studies.tables.table import Table
from studies.tables.text import header_words
from studies.tables.verdicts import refuse_ignoring_marks

_KEYS = ("image", "rater", "attribute", "set", "condition")


def refuse_pooling(table: Table, rows: pd.DataFrame) -> None:
    """`rows` are the ratings, by line."""
    raters = table.column("rater")
    if table.layout in (LONG, ATTRIBUTES) and "image" in rows and not table.column("participant_kind"):
        crossing = _crossing(table, rows)
        # Without raters, what crosses the images of a table with several attributes is taken for them.
        if crossing and not raters and not has_vague_image(table) and rows["attribute"].nunique() > 1:
            raters = crossing
        elif crossing:
            raise _refusal(table, crossing)
    if raters:
        # A column of 0 and 1 is at home among others like it, and not among longer scales.
        among_scales = table.layout == ATTRIBUTES and rows["rating"].nunique() > 2
        refuse_ignoring_marks(table, table.cells[raters], table.columns("ratings") if among_scales else ())


def _crossing(table: Table, rows: pd.DataFrame) -> str | None:
    """An unused column of text that differs between ratings that would be averaged."""
    columns, at = table.arrays(), table.cells.index.get_indexer(rows.index)
    texts = [header for header in table.unexplained() if not holds_numbers(columns[header])]
    if not texts:
        return None
    groups = rows.groupby([role for role in _KEYS if role in rows], sort=False).ngroup().to_numpy()
    images, attributes = (pd.factorize(rows[role])[0] for role in ("image", "attribute"))
    for header in texts:
        labels, names = pd.factorize(columns[header][at])
        if (
            header_words(header)[:1] == [PROMPT]
            and table.program == JSPSYCH
            and not table.column("attribute")
        ):
            # A caption goes with one image, and a question with several.
            pooled = _pairs(attributes, labels) > attributes.max() + 1 and _pairs(images, labels) > len(names)
        else:
            known = names_trial_record(header) or names_times(header)
            pooled = not known and _crosses(groups, labels, names)
        if pooled:
            return header
    return None


def _pairs(codes: np.ndarray, others: np.ndarray) -> int:
    return len(pd.unique(codes * (others.max() + 1) + others))


def _crosses(groups: np.ndarray, labels: np.ndarray, names: np.ndarray) -> bool:
    """Whether labels that recur split most of the groups that have several rows. Comments are sparse."""
    several = int((np.bincount(groups) > 1).sum())
    filled = (names != "")[labels]
    if several < 2 or filled.mean() < 0.5 or len(names) > len(labels) / 2:
        return False
    return _pairs(groups, labels) - (groups.max() + 1) > several / 2


def _refusal(table: Table, header: str) -> InputError:
    labels, vague = table.cells[header].unique(), has_vague_image(table)
    free = [role for role in ("image", "attribute", "rater") if not table.column(role)]
    ways = [f"the {role}s{how('column', f'{header}={role}')}" for role in (["image"] if vague else []) + free]
    use = f"Say whether it names {' or '.join(ways)}, or choose" if ways else "Choose"
    return InputError(
        f"{table.name}: the column “{header}” tells apart ratings that would be averaged for each "
        f"“{table.column('image')}”, with {name_some([label[:40] for label in labels], 3)}. {use} the rows "
        f"to use{how('keep_rows', f'{header}=VALUE')}. To average them, ignore it{how('ignore', header)}."
    )
