"""A kind of block is added with new files only. Kinds are found at start-up, hence the second process."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
ROOT = HERE.parents[2]
FOLDERS = ("analysis", "cogsite", "revision", "static", "studies", "templates", "tests")


def add(source, target):
    assert not Path(target).exists(), f"The toy would change {target}."
    shutil.copy(source, target)


def test_a_toy_kind_works_from_the_admin_to_the_export(tmp_path):
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, tmp_path / folder)
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    shutil.copytree(HERE / "toy", tmp_path, copy_function=add, dirs_exist_ok=True)
    add(HERE / "with_the_toy.py", tmp_path / "tests/browser/test_toy.py")

    tests = ["tests/browser/test_toy.py", "tests/studies/blocks/test_every_kind.py"]
    result = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", f"--basetemp={tmp_path / 'tmp'}", *tests],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr
