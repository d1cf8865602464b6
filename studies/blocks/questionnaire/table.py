from collections.abc import Iterator
from typing import Any

from studies.blocks.questionnaire import QUESTIONNAIRE
from studies.exports.answers import BEFORE_COLUMNS, Selection, answer_rows
from studies.exports.table import Table

COLUMNS = {
    **BEFORE_COLUMNS,
    "key": "The question's short name.",
    "question": "The question as it was asked.",
    "answer": "The answer. Empty if the participant skipped it. Free text can identify a person.",
}


def questionnaire_table(selection: Selection) -> Table:
    def rows() -> Iterator[list[Any]]:
        asked = {
            block.position: QUESTIONNAIRE.questions(block) for block in selection.blocks(QUESTIONNAIRE.kind)
        }
        for row in answer_rows(selection, QUESTIONNAIRE):
            for question in asked[row.block]:
                yield [*row.before, question.key, question.text, row.answer[question.key]]

    return Table("questionnaire.csv", COLUMNS, rows)
