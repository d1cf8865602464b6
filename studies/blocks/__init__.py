"""The kinds of block: every `BlockType` that a module or package in this folder has at its top level.

Importing this imports them all, so a kind cannot import what uses `TYPES`, such as `design` or the admin.
"""

from importlib import import_module
from pkgutil import iter_modules

from django.core.exceptions import ImproperlyConfigured

from studies.blocks.base import BlockType


def _discovered() -> dict[str, BlockType]:
    found: dict[str, BlockType] = {}
    for module in iter_modules(__path__, f"{__name__}."):
        for each in vars(import_module(module.name)).values():
            if isinstance(each, BlockType) and found.setdefault(each.kind, each) is not each:
                raise ImproperlyConfigured(f"{module.name} has a second kind of block called “{each.kind}”.")
    return dict(sorted(found.items(), key=lambda item: item[1].order))


TYPES = _discovered()
