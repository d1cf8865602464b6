"""A block's settings as JSON, in which a collection is its id and an attribute its key."""

from collections.abc import Mapping
from typing import Any

from studies.blocks import TYPES
from studies.copying.json_input import filled_in
from studies.models import Block, Project


def settings_of(block: Block) -> dict[str, Any]:
    type_ = TYPES[block.kind]
    values = type_.settings(block) | {
        "title": block.title,
        "text": block.text,
        "collection": block.collection_id,
        "attributes": [attribute["key"] for attribute in attributes_of(block)],
    }
    return {name: values[name] for name in type_.form.base_fields}


def attributes_of(block: Block) -> list[dict[str, Any]]:
    return list(TYPES[block.kind].attributes(block).values())


def cleaned_settings(kind: str, settings: Mapping[str, Any], project: Project) -> dict[str, Any]:
    """Values for `design.add_block`."""
    type_ = TYPES[kind]
    return filled_in(type_.form, {**type_.initial, **settings}, type_.choices(project)).cleaned_data
