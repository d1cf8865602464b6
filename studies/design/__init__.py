"""A study's design. The rest of cogsite calls these as `design.lock(study)`, and so on."""

from studies.design.editing import (
    add_block,
    add_example,
    change_block,
    create_study,
    create_task_study,
    forget_rehearsals,
    move_block,
    remove_block,
    remove_example,
    save_attribute,
    set_recruitment,
    set_rules,
)
from studies.design.locks import lock, lock_for, record
from studies.design.states import freeze, participants_needed, problems, set_state, thaw_if_unused

__all__ = [
    "add_block",
    "add_example",
    "change_block",
    "create_study",
    "create_task_study",
    "forget_rehearsals",
    "freeze",
    "lock",
    "lock_for",
    "move_block",
    "participants_needed",
    "problems",
    "record",
    "remove_block",
    "remove_example",
    "save_attribute",
    "set_recruitment",
    "set_rules",
    "set_state",
    "thaw_if_unused",
]
