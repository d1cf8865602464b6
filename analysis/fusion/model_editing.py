"""Help with writing a model: a template to start from, and a check that needs no data."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from analysis.fusion.stats.sem.estimation import check_identified
from analysis.fusion.stats.sem.structure import Structure
from analysis.fusion.stats.syntax.model import Model
from analysis.fusion.stats.syntax.model_text import ModelError, name_key, parse_model, write_model
from cogsite.errors import InputError

PAPER_OUTCOME = "liking"
PAPER_FACTORS = {
    "natural": ["natural_lighting", "natural_colour"],
    "familiar": ["natural_combination", "natural_objects", "common_perspective"],
    "artistic": ["sharp", "high_quality", "attractive"],
    "weird": ["strange", "mysterious"],
    "dynamics": ["dynamic", "storyline"],
    "space": ["open_space", "empty_space", "neat"],
    PAPER_OUTCOME: ["exciting", "interesting"],
}


def paper_template(attributes: Collection[str] | None = None) -> str:
    """The fusion paper's model. Given `attributes`, only their part of it, with a comment on the rest."""
    if attributes is None:
        return write_model(PAPER_FACTORS, PAPER_OUTCOME)
    keys = set(map(name_key, attributes))
    absent = [name for names in PAPER_FACTORS.values() for name in names if name_key(name) not in keys]
    factors = {
        factor: [name for name in names if name not in absent] for factor, names in PAPER_FACTORS.items()
    }
    factors = {factor: names for factor, names in factors.items() if names}
    if not factors:
        raise InputError(f"The data have none of the template's attributes: {', '.join(absent)}.")
    comment = f"# Not in the data: {', '.join(absent)}\n" if absent else ""
    return comment + write_model(factors, PAPER_OUTCOME if PAPER_OUTCOME in factors else None)


def with_template(text: str, attributes: Collection[str]) -> str:
    """The paper's model for these attributes, with what was written before kept as comments."""
    try:
        template = paper_template(attributes)
    except InputError:
        template = f"# None of these attributes is in the data. Put yours in their place.\n{paper_template()}"
    earlier = [f"# {line}\n" for line in text.splitlines() if line.strip()]
    return "".join([template, "\n# Your earlier text:\n", *earlier]) if earlier else template


def check_model(text: str, attributes: Sequence[str]) -> dict[str, Any]:
    """Whether the text can be read and could be fitted to complete data. Nothing is estimated."""
    factors: dict[str, list[str]] = {}
    try:
        model = Model(parse_model(text, attributes))
        factors, size = model.indicators, len(model.attributes)
        # A page waits for this, and on a busy machine threads make these small matrices far slower.
        with threadpool_limits(1):
            check_identified(
                Structure(model, np.linspace(2, 3, size), np.ones(size)), np.ones((1, size), dtype=bool)
            )
    except ModelError as error:
        return {"status": error.status, "explanation": str(error), "factors": factors}
    return {"status": "ok", "explanation": None, "factors": factors}
