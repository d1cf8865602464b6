"""Where the photographs and published ratings are, which the repository does not ship."""

import os
from pathlib import Path

DATA = Path(os.environ.get("COGSITE_TEST_DATA", Path(__file__).resolve().parents[2] / "shared" / "data"))
