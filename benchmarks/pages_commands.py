"""Time every command."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from django.core.management import get_commands, load_command_class

OWN_APPS = ("cogsite", "studies", "revision", "analysis")
# {inputs} holds the project's files, and {out} is empty. `restore` reads what `backup` wrote.
ARGUMENTS = {
    "--help": "",
    "adopt": "",
    "export": "ranking --out {out}/export",
    "pack": "ranking --out {out}/study.zip",
    "backup": "{out}/backup.zip",
    "restore": "{out}/backup.zip",
    "unpack": "{inputs}/study.zip --owner researcher",
    "analyse rankings": "{inputs}/ranking/responses.csv --out {out}/rankings",
    "analyse reliability": "{inputs}/survey/ratings.csv --out {out}/reliability",
    "analyse efa": "{inputs}/a.csv --out {out}/efa",
    "analyse sem": "{inputs}/a.csv --model {inputs}/a-model.txt --out {out}/sem",
    "analyse fuse": "{inputs}/a.csv {inputs}/b.csv --model {inputs}/model.txt --out {out}/fuse",
    "analyse revisions": "{inputs}/sets --scores {inputs}/scores.csv --out {out}/revisions",
    "predictor attributes": "{inputs}/rated.csv {inputs}/b.csv --target s0_0 --out {out}/attributes",
}
ELSEWHERE = {
    "serve": "timed with the downloads",
    **dict.fromkeys(["web", "worker", "sweeper"], "part of serve"),
    "demo": "serve, and then the revision of eight photographs",
    "revise": "benchmarks.revision_worker",
    **dict.fromkeys(["analyse concepts", "analyse marginals"], "Concepts and marginals, in docs/figures.md"),
    **dict.fromkeys(["predictor train", "predictor apply"], "benchmarks.prediction_speed"),
}


def commands() -> Iterator[str]:
    """Ours, and of those with subcommands each one."""
    for name, app in get_commands().items():
        if app in OWN_APPS:
            parser = load_command_class(app, name).create_parser("cogsite", name)
            groups = parser._subparsers._group_actions if parser._subparsers else []
            yield from [f"{name} {part}" for group in groups for part in group.choices] or [name]


def time_commands(names: list[str], inputs: Path) -> Iterator[tuple[str, float, str]]:
    """Each one's seconds, and what it said if it failed."""
    with tempfile.TemporaryDirectory() as out:
        for name in ARGUMENTS:
            if name in names or (name == "backup" and "restore" in names):
                arguments = [each.format(inputs=inputs, out=out) for each in ARGUMENTS[name].split()]
                home = {"COGSITE_HOME": f"{out}/empty"} if name == "restore" else {}
                yield name, *_run([*name.split(), *arguments], **home)


def _run(arguments: list[str], **environment: str) -> tuple[float, str]:
    started = time.perf_counter()
    command = [sys.executable, "-m", "cogsite", *arguments]
    result = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
    complaint = f"status {result.returncode}: {result.stderr}" if result.returncode else ""
    return time.perf_counter() - started, complaint
