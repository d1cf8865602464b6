"""The quality rules that a study can set, and their defaults. Kinds of block add their own."""

from dataclasses import dataclass
from typing import Any

from django import forms

OFF, FLAG, EXCLUDE = "off", "flag", "exclude"


@dataclass(frozen=True)
class Limit:
    """A number that a rule is judged by."""

    key: str
    default: float
    field: forms.Field


@dataclass(frozen=True)
class Rule:
    # Stored with studies and flags.
    key: str
    name: str
    help_text: str
    limit: Limit | None = None
    default: str = EXCLUDE
    # Whether it compares participants, so that everyone is judged afresh when more have finished.
    compares: bool = False


@dataclass(frozen=True)
class Finding:
    rule: str
    reason: str
    # False where the evidence is enough only for a warning.
    firm: bool = True


def percent(key: str, default: int, label: str) -> Limit:
    return Limit(key, default, forms.IntegerField(label=label, min_value=1, max_value=100))


OF_IMAGE_TASKS = (
    Rule(
        "attention",
        "Failed attention checks",
        "Any failure is flagged.",
        Limit(
            "attention_failures",
            2,
            forms.IntegerField(label="Failures that exclude (or all, if fewer)", min_value=1, max_value=20),
        ),
    ),
    Rule(
        "known_answers",
        "Wrong on known-answer items",
        "Add such items on a block’s page.",
        percent("known_answers_percent", 50, "Lowest share right, in per cent"),
    ),
    Rule(
        "repeats",
        "Inconsistent on repeated trials",
        "Honest people are inconsistent about pictures that are alike.",
        percent("repeats_percent", 30, "Lowest share that match, in per cent"),
        default=FLAG,
    ),
    Rule(
        "too_fast",
        "Too fast",
        "Sorting three images is two choices; each rating is one.",
        Limit(
            "fastest_ms",
            300,
            forms.IntegerField(
                label="Fastest median per choice, in milliseconds", min_value=1, max_value=60_000
            ),
        ),
    ),
)
AUTOMATION = Rule("automation", "Signs of automation", "Assistive software can look automated.", default=FLAG)


def all_rules() -> list[Rule]:
    # The models import this module, and the kinds import the models.
    from studies.blocks import TYPES

    # Kinds can share a rule.
    of_kinds = dict.fromkeys(rule for type_ in TYPES.values() for rule in type_.rules)
    return [*OF_IMAGE_TASKS, *of_kinds, AUTOMATION]


def rule_names() -> dict[str, str]:
    return {rule.key: rule.name for rule in all_rules()}


def default_rules() -> dict[str, Any]:
    rules = all_rules()
    limits = {rule.limit.key: rule.limit.default for rule in rules if rule.limit}
    return {rule.key: rule.default for rule in rules} | limits
