from collections.abc import Iterator
from typing import Any

from django.db.models import Count

from studies.blocks.base import BlockType
from studies.exports.answers import AFTER_COLUMNS, BEFORE_COLUMNS, Selection, answer_rows
from studies.exports.table import Table
from studies.models import Example, Slot

RANKS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth")
USUAL_SET_SIZE = 3


def responses_table(selection: Selection, type_: BlockType) -> Table:
    blocks = selection.blocks(type_.kind)
    slots = Slot.objects.filter(block__in=blocks, pool=selection.kind).values_list("stimuli", flat=True)
    examples = Example.objects.filter(block__in=blocks).annotate(size=Count("stimulus__set__stimuli"))
    sizes = [*map(len, slots), *(example.size for example in examples)]
    width = min(max(sizes, default=USUAL_SET_SIZE), len(RANKS))

    def rows() -> Iterator[list[Any]]:
        for row in answer_rows(selection, type_):
            shown = row.plan["conditions"]
            ranked = [shown[position] for position in row.answer["order"]]
            padding = [None] * (width - len(shown))
            yield [*row.before, row.plan["set"], *ranked, *padding, *shown, *padding, *row.after]

    columns = {
        **BEFORE_COLUMNS,
        "set": "The name of the set of images.",
        **{rank: f"The condition ranked {rank}." for rank in RANKS[:width]},
        **{
            f"shown_{position}": f"The condition at screen position {position}, in reading order."
            for position in range(1, width + 1)
        },
        **AFTER_COLUMNS,
    }
    return Table(type_.table_name, columns, rows)
