"""Runs tsc, and passes over the files that biome.json leaves out.

tsc's own `exclude` would not do: it still checks an excluded file that another one imports.
"""

import json
import re
import subprocess
import sys
from pathlib import Path

patterns = json.loads(Path("biome.json").read_text())["files"]["includes"]
left_out = tuple(f"{pattern[1:]}(" for pattern in patterns if pattern.startswith("!"))

tsc = subprocess.run(["tsc", "--pretty", "false"], stdout=subprocess.PIPE, text=True)
# An error's further lines are indented.
errors = re.findall(r"^\S.*(?:\n .*)*", tsc.stdout, re.MULTILINE)
if ours := [error for error in errors if not error.startswith(left_out)]:
    sys.exit("\n".join(ours))
sys.exit(0 if errors else tsc.returncode)
