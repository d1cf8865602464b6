from collections.abc import Iterator
from typing import Any

from studies.blocks.base import BlockType
from studies.exports.answers import AFTER_COLUMNS, BEFORE_COLUMNS, Selection, answer_rows
from studies.exports.table import Table

COLUMNS = {
    **BEFORE_COLUMNS,
    "image": "The image's name.",
    "set": "The name of the image's set, if it is in one.",
    "condition": "The image's condition in that set.",
    "attribute": "The attribute's key. The codebook's last rows give each one's question and anchors.",
    "rating": "The rating. Empty for “can't tell”.",
    "cant_tell": "Whether the participant chose “can't tell”.",
    "scale_min": "The lowest possible rating.",
    "scale_max": "The highest possible rating.",
    "exposure_ms": "How long the image was on screen, in a block with a fixed exposure time.",
    **AFTER_COLUMNS,
    "exposure_interrupted": (
        "true if the page went out of sight during a fixed exposure, which then ended: the image may not "
        "have been seen. Empty without a fixed exposure, and for answers from before this was recorded."
    ),
}


def ratings_table(selection: Selection, type_: BlockType) -> Table:
    attributes = {block.position: type_.attributes(block) for block in selection.blocks(type_.kind)}

    def rows() -> Iterator[list[Any]]:
        for row in answer_rows(selection, type_):
            shown = [row.plan["image"], row.plan.get("set"), row.plan.get("condition")]
            exposed, interrupted = map(row.viewing.get, ("exposure_ms", "exposure_interrupted"))
            # In the plan's order, because PostgreSQL does not keep the order of an object's keys.
            for key in row.plan["attributes"]:
                rating, attribute = row.answer["ratings"][key], attributes[row.block][key]
                rated = [key, rating, rating is None, attribute["minimum"], attribute["maximum"]]
                yield [*row.before, *shown, *rated, exposed, *row.after, interrupted]

    notes = {
        f"attribute = {key} (block {position})": (
            f"{attribute['question']} From {attribute['minimum']} to {attribute['maximum']}: "
            f"{', '.join(attribute['anchors'].splitlines()) or 'no, yes'}."
        )
        for position, asked in attributes.items()
        for key, attribute in asked.items()
    }
    return Table(type_.table_name, COLUMNS, rows, notes)
