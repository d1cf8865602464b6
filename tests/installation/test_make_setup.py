import subprocess
import sys
from pathlib import Path

import pytest

MAKEFILE = Path(__file__).parents[2] / "Makefile"


@pytest.mark.parametrize("minor", [10, 15])
def test_a_python_that_the_lock_has_no_wheels_for_is_refused(tmp_path, minor):
    (tmp_path / "sitecustomize.py").write_text(f"import sys; sys.version_info = (3, {minor}, 0)")
    for name in ("requirements.lock", "pyproject.toml"):
        (tmp_path / name).touch()
    command = ["make", "--file", MAKEFILE, "setup", f"PYTHON=PYTHONPATH=. {sys.executable}"]
    made = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert made.returncode and f"Python 3.11 to 3.14, not 3.{minor}" in made.stderr
    assert not (tmp_path / ".venv").exists()
