"""The fixed words of participants' pages, and the texts that a study starts with.

A language is one JSON file in `locale`, and one in the `locale` of each kind of block that has words of its
own. They share one set of keys. English stands in for what a language lacks.
"""

import json
from collections import ChainMap
from functools import cache
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).with_name("locale")
FOLDERS = [FOLDER, *sorted(FOLDER.parent.glob("blocks/*/locale"))]


def _read(language: str) -> dict[str, Any]:
    parts = [json.loads(path.read_bytes()) for folder in FOLDERS for path in folder.glob(f"{language}.json")]
    return dict(ChainMap(*parts), starters=dict(ChainMap(*(part.get("starters", {}) for part in parts))))


@cache
def words(language: str) -> dict[str, str]:
    return {key: text for key, text in (_read("en") | _read(language)).items() if key != "starters"}


@cache
def starters(language: str) -> dict[str, str]:
    return _read("en")["starters"] | _read(language)["starters"]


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
