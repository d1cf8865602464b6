"""The fixed words of participants' pages, and the texts that a study starts with.

A language is one JSON file in `locale`. English stands in for what it lacks.
"""

import json
from functools import cache
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).with_name("locale")


def _read(language: str) -> dict[str, Any]:
    return json.loads((FOLDER / f"{language}.json").read_bytes())


@cache
def words(language: str) -> dict[str, str]:
    return {key: text for key, text in (_read("en") | _read(language)).items() if key != "starters"}


@cache
def starters(language: str) -> dict[str, str]:
    return _read("en")["starters"] | _read(language).get("starters", {})


ENGLISH_STARTERS = starters("en")


def languages() -> list[tuple[str, str]]:
    return sorted((path.stem, words(path.stem)["language"]) for path in FOLDER.glob("*.json"))


@cache
def _starter_keys() -> dict[tuple[str, ...], str]:
    return {tuple(text.split()): key for code, _ in languages() for key, text in starters(code).items()}


def starter_key(text: str) -> str | None:
    """Which starter this is, in any language. A form changes line ends, so spacing does not count."""
    return _starter_keys().get(tuple(text.split()))


def in_language(text: str, language: str) -> str:
    """An untouched starter in this language. Any other text is the researcher's, and stays as it is."""
    key = starter_key(text)
    return starters(language)[key] if key else text
