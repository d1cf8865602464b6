"""All of a study's tables, with their codebook."""

from pathlib import Path

from studies.blocks import TYPES
from studies.exports import marked_visits
from studies.exports.answers import Selection
from studies.exports.participants import participants_table
from studies.exports.table import Table
from studies.participation.marked_visits import marked


def tables(selection: Selection) -> list[Table]:
    data = [type_.table(selection) for type_ in TYPES.values() if type_.table_name]
    data.append(participants_table(selection))
    if not selection.simulated and marked(selection.study).exists():
        data.append(marked_visits.tests_table(selection.study))
    codebook = Table(
        "codebook.csv",
        dict.fromkeys(["file", "column", "meaning"], ""),
        lambda: ((table.name, *column) for table in data for column in (table.columns | table.notes).items()),
    )
    return [*data, codebook]


def names_with_data(block_kinds: set[str]) -> list[str]:
    names = [type_.table_name for kind, type_ in TYPES.items() if kind in block_kinds and type_.table_name]
    return [*names, "participants.csv", "codebook.csv"]


def write_folder(selection: Selection, folder: Path, *, excel: bool = False) -> list[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    written = []
    for table in tables(selection):
        written.append(folder / table.name)
        with written[-1].open("wb") as file:
            file.writelines(table.csv(excel=excel))
    return written
