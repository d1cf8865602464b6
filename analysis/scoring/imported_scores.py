"""Scores that another program computed, as a table with a `file` column."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from analysis.inputs.readings import FILE, Reading
from analysis.inputs.responses import TRUE_OR_FALSE, read_choices
from analysis.scoring.measures import Measure
from analysis.scoring.sets import SetImage
from cogsite.common.wording import counted, flag, name_some
from cogsite.errors import InputError
from studies.stimuli.names import Corrections, Matches, match_names
from studies.stimuli.names.spellings import alike
from studies.tables import Account, Declarations, Role, Wanted, clean_header, header_key
from studies.tables.doubts import numeric_columns
from studies.tables.reading import read
from studies.tables.values import read_values

MAX_COLUMNS = 40
_WANTED = Wanted([FILE, Role("score", many=True), Role("simulated")])


@dataclass(frozen=True)
class ImportedScores:
    measures: list[Measure]
    """One for each column of numbers."""
    simulated: bool
    account: Account
    matches: Matches

    @property
    def reading(self) -> Reading:
        return Reading(self.account.kept(), self.matches)


def read_scores(
    data: bytes,
    images: Sequence[SetImage],
    *,
    name: str,
    declared: Declarations | None = None,
    corrections: Corrections | None = None,
) -> ImportedScores:
    names = [image.picture.name for image in images]
    with read(data, name=name, wanted=_WANTED, declared=declared) as table:
        if table.cells.empty:
            raise InputError(f"{name} has a header and no rows.")
        labels = [header for header in table.undecided() if header_key(header) in ("set", "condition")]
        table.ignore(labels, "the file’s name tells it")
        if not (headers := numeric_columns(table, role="score", naming="file")):
            raise InputError(f"{name} has no column of numbers beside “file”.")
        if len(headers) > MAX_COLUMNS:
            raise InputError(
                f"{name} has {len(headers):,} columns of numbers. Keep up to {MAX_COLUMNS} scores."
            )
        files = table.by_role()["file"]
        matches = match_names(files, names, corrections, shared=True)
        scored = _images_by_line(files, matches, names, name)
        table.leave_out(~files.isin(matches.found), "names none of the images")
        scores = read_values(table, table.cells[headers]).set_axis(list(scored)).reindex(names)
        simulated = bool((read_choices(table.by_role(), "simulated", TRUE_OR_FALSE, name) == "true").any())
        account = table.account()
    warnings = []
    if unused := list(files.drop(scored.index)):
        warnings.append(
            f"Not used, for naming none of these images: {counted(len(unused), 'row')} of {name} "
            f"({name_some(unused, 3)})."
        )
    if words := table.ignored_for("holds no numbers"):
        warnings.append(f"Not used, for holding no scores: {name_some(words)} in {name}.")
    measures = []
    for header in headers:
        source = f"The column “{header}” of {name}, computed outside cogsite."
        measure = Measure(clean_header(header), source, scores[header].to_numpy(), warnings=warnings)
        if scores[header].dropna().isin([0, 1]).all():
            measure = replace(measure, threshold=0.5, threshold_origin="as the table holds classes 0 and 1")
        measures.append(measure)
    return ImportedScores(measures, simulated, account, matches)


def _images_by_line(files: pd.Series, matches: Matches, names: Sequence[str], name: str) -> pd.Series:
    by_hand = f"or say which image it is under “Image names”{flag('--image-matches')}"
    # A row for another set's original.png is merely unused.
    unclear = [file for file, images in matches.doubts.items() if alike(file, images[0])]
    if len(doubted := files[files.isin(unclear)]):
        raise InputError(
            f"{name}, line {doubted.index[0]}: it is not clear that “{doubted.iloc[0]}” is "
            f"“{matches.doubts[doubted.iloc[0]][0]}”. Give each image one row, under its set’s folder and "
            f"its own name, {by_hand}."
        )
    scored = files.map(matches.found).dropna()
    if scored.empty:
        raise InputError(
            f"No row of {name} names one of these images. Its column “file” has “{files.iloc[0]}”, "
            f"and needs names such as “{names[0]}”. Correct them, {by_hand}."
        )
    if len(again := scored[scored.duplicated()]):
        first, second = scored.index[scored == again.iloc[0]][:2]
        raise InputError(f"{name}, lines {first} and {second}: both are for “{again.iloc[0]}”. Keep one.")
    return scored
