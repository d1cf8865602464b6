"""The quality rules that a study can set, and their defaults."""

from typing import Any

OFF, FLAG, EXCLUDE = "off", "flag", "exclude"

RULES = {
    "attention": "Failed attention checks",
    "known_answers": "Wrong on known-answer items",
    "repeats": "Inconsistent on repeated trials",
    "too_fast": "Too fast",
    "same_position": "Same position",
    "straight_line": "Same rating throughout",
    "disagreement": "Disagrees with the other raters",
    "automation": "Signs of automation",
}


def default_rules() -> dict[str, Any]:
    return dict.fromkeys(RULES, EXCLUDE) | {
        # Honest people are inconsistent about pictures that are alike, and assistive tools look automated.
        "repeats": FLAG,
        "automation": FLAG,
        # Tastes differ. Dropping those who disagree would also make the rest look more reliable.
        "disagreement": FLAG,
        "attention_failures": 2,
        "known_answers_percent": 50,
        "repeats_percent": 30,
        "fastest_ms": 300,
        "same_position_percent": 80,
        "straight_line_percent": 95,
        "lowest_agreement": 0.2,
    }
