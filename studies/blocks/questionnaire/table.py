from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from studies.exports.answers import BEFORE_COLUMNS, Selection, answer_rows
from studies.exports.table import Table

if TYPE_CHECKING:
    from studies.blocks.questionnaire.kind import Questionnaire

COLUMNS = {
    **BEFORE_COLUMNS,
    "key": "The question's short name.",
    "question": "The question as it was asked.",
    "answer": "The answer. Empty if the participant skipped it. Free text can identify a person.",
}


def questionnaire_table(selection: Selection, type_: "Questionnaire") -> Table:
    def rows() -> Iterator[list[Any]]:
        asked = {block.position: type_.questions(block) for block in selection.blocks(type_.kind)}
        for row in answer_rows(selection, type_):
            for question in asked[row.block]:
                yield [*row.before, question.key, question.text, row.answer[question.key]]

    return Table(type_.table_name, COLUMNS, rows)
