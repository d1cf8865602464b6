"""Tables with R's results for them. r_results/make.R simulated ours, and the rest are outside data."""

import json
from pathlib import Path

import pytest

from tests.support.shared_data import DATA, needs_data

OURS = Path(__file__).with_name("r_results")


def published(*parameters):
    """A test's case that needs the outside data."""
    return pytest.param(*parameters, marks=needs_data)


def table_file(name):
    ours = OURS / f"{name}.csv"
    return ours if ours.exists() else DATA / "reference" / ours.name


def r_results(name):
    return json.loads(table_file(name).with_suffix(".json").read_bytes())
