"""Reads the source for what a crawl cannot reach, such as errors and rare states of a page."""

import ast
import io
import re

import pytest
from django.conf import settings
from django.core.management import call_command
from django.urls import reverse

from cogsite.errors import InputError
from tests.support.builders import upload

ROOT = settings.ASSETS
FLAG = re.compile(r"(?<![\w-])(?<!var\()--[a-z][a-z-]*(?![a-z:-])")
# Their messages reach nobody but a command's user.
COMMANDS = re.compile(
    r"/command(s/|s?\.py|_line\.py)|^cogsite/(cli|server/supervisor)\.py|^revision/(folders|installation)\.py"
)
UNCLEAR = b"image;a;b\nx;1,234;2,345\ny;2,345;1,234\n"


def flags_in(source):
    """In any text but a docstring or what `flag` is given."""
    nodes = list(ast.walk(ast.parse(source)))
    spared = {node.value for node in nodes if isinstance(node, ast.Expr)}
    spared |= {n.args[0] for n in nodes if isinstance(n, ast.Call) and getattr(n.func, "id", "") == "flag"}
    texts = [n.value for n in nodes if isinstance(n, ast.Constant) and n not in spared]
    return [found for text in texts if isinstance(text, str) for found in FLAG.findall(text)]


def in_templates(pattern):
    return [
        (path.name, found)
        for path in ROOT.glob("templates/**/*.html")
        for found in pattern.findall(path.read_text())
    ]


def test_only_commands_name_a_flag_outright():
    assert flags_in("""fail(f"Use a {thing} (--map), or a mark{flag('--decimal')}.")""") == ["--map"]
    sources = [
        path for app in ("cogsite", "studies", "revision", "analysis") for path in ROOT.glob(f"{app}/**/*.py")
    ]
    shared = [path for path in sources if not COMMANDS.search(path.relative_to(ROOT).as_posix())]
    assert [(path.name, found) for path in shared for found in flags_in(path.read_text())] == []
    assert in_templates(FLAG) == []


def test_one_refusal_names_the_flag_to_the_command_and_not_to_the_admin(admin, project, tmp_path):
    (tmp_path / "table.csv").write_bytes(UNCLEAR)
    with pytest.raises(
        InputError, match=r"Choose the decimal mark \(--decimal comma or --decimal point\), or"
    ):
        call_command(
            "analyse", "efa", str(tmp_path / "table.csv"), "--out", str(tmp_path), stdout=io.StringIO()
        )
    form = {"project": project.pk, "file": upload("table.csv", UNCLEAR)}
    assert "Choose the decimal mark, or" in admin.post(reverse("admin:analysis_dataset_add"), form).text


def test_templates_give_the_zone_of_every_time():
    assert in_templates(re.compile(r'\|(?:date|time):"[^"]*[HG]:i[^"T]*" }}(?! UTC)')) == []
