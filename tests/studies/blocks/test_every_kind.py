"""What holds for every kind of block, present and to come."""

import ast
import json
import re
from collections import Counter
from pathlib import Path

import pytest
from django.contrib.staticfiles import finders
from django.utils.module_loading import import_string

from studies import words
from studies.blocks import TYPES, pages
from studies.models import Block, Flag
from studies.quality.settings import all_rules

ROOT = Path(__file__).parents[3]
# Consent, instructions and the debriefing frame every study, so any code may name them.
KINDS = [kind for kind, type_ in TYPES.items() if type(type_).__module__ != pages.__name__]


def repeated(names):
    return [name for name, count in Counter(names).items() if name and count > 1]


def sources(*patterns):
    found = {path.relative_to(ROOT).as_posix(): path for pattern in patterns for path in ROOT.glob(pattern)}
    return {name: path.read_text() for name, path in found.items() if "/migrations/" not in name}


def imported_by(code):
    return set(re.findall(r"studies\.blocks(?:\.| import )(\w+)", code)).intersection(KINDS)


def named_by(code):
    strings = {node.value for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Constant)}
    return imported_by(code) | strings.intersection(KINDS)


def test_generic_code_names_no_kind():
    generic = sources("studies/**/*.py", "cogsite/**/*.py", "analysis/results/study_reports.py")
    # The demo builds particular studies.
    del generic["cogsite/demo/project.py"]
    named = [(name, kind) for name, code in generic.items() for kind in named_by(code)]
    assert [(name, kind) for name, kind in named if not name.startswith(f"studies/blocks/{kind}/")] == []


def test_an_analysis_is_about_one_kind_at_most():
    assert [name for name, code in sources("analysis/**/*.py").items() if len(imported_by(code)) > 1] == []


def test_generic_templates_and_scripts_name_no_kind():
    naming = re.compile(rf"""["'=/]({"|".join(KINDS)})(["'&]|\.js)""")
    generic = sources("templates/admin/studies/*", "templates/participant/*", "static/participant/*.js")
    assert [name for name, text in generic.items() if naming.search(text)] == []


@pytest.mark.parametrize("type_", TYPES.values(), ids=TYPES)
def test_what_a_kind_names_exists(type_):
    assert bool(finders.find(f"participant/tasks/{type_.kind}.js")) == type_.has_trials
    if type_.report:
        assert type_.table_name and callable(import_string(type_.report.function))


def test_kinds_keep_their_names_apart_and_within_the_columns():
    types, rules = TYPES.values(), all_rules()
    assert repeated(type_.table_name for type_ in types) == []
    assert repeated(type_.report.name for type_ in types if type_.report) == []
    assert repeated(key for type_ in types for key in type_.goals) == []
    assert repeated(each.key for rule in rules for each in (rule, rule.limit) if each) == []
    # SQLite would take longer ones, and PostgreSQL would not.
    assert max(map(len, TYPES)) <= Block._meta.get_field("kind").max_length
    assert max(len(rule.key) for rule in rules) <= Flag._meta.get_field("rule").max_length


@pytest.mark.parametrize("language", dict(words.languages()))
def test_each_word_stands_in_one_place_in_every_language(language):
    def keys(folder, language):
        content = json.loads((folder / f"{language}.json").read_bytes())
        return {f"starters.{key}" for key in content.pop("starters", {})} | content.keys()

    assert repeated(key for folder in words.FOLDERS for key in keys(folder, language)) == []
    for folder in words.FOLDERS:
        assert keys(folder, language) == keys(folder, "en")
