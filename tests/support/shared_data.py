"""Real photographs and answers, with R's results for them, which the repository does not ship."""

import os
from pathlib import Path

import pytest

DATA = Path(os.environ.get("COGSITE_TEST_DATA", Path(__file__).resolve().parents[3] / "shared" / "data"))

needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="no test data: set COGSITE_TEST_DATA")
