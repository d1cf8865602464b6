"""All of a study's tables, with their codebook."""

from pathlib import Path

from studies.blocks.questionnaire.table import questionnaire_table
from studies.blocks.ranking.table import responses_table
from studies.blocks.rating.table import ratings_table
from studies.exports import test_visits
from studies.exports.answers import Selection
from studies.exports.participants import participants_table
from studies.exports.table import Table
from studies.test_visits import marked


def tables(selection: Selection) -> list[Table]:
    builders = (responses_table, ratings_table, questionnaire_table, participants_table)
    data = [build(selection) for build in builders]
    if not selection.simulated and marked(selection.study).exists():
        data.append(test_visits.tests_table(selection.study))
    codebook = Table(
        "codebook.csv",
        dict.fromkeys(["file", "column", "meaning"], ""),
        lambda: ((table.name, *column) for table in data for column in (table.columns | table.notes).items()),
    )
    return [*data, codebook]


def names_with_data(block_kinds: set[str]) -> list[str]:
    by_kind = {"ranking": "responses.csv", "rating": "ratings.csv", "questionnaire": "questionnaire.csv"}
    return [name for kind, name in by_kind.items() if kind in block_kinds] + [
        "participants.csv",
        "codebook.csv",
    ]


def write_folder(selection: Selection, folder: Path, *, excel: bool = False) -> list[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    written = []
    for table in tables(selection):
        written.append(folder / table.name)
        with written[-1].open("wb") as file:
            file.writelines(table.csv(excel=excel))
    return written
