"""summary.json, which holds what a page needs."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from analysis.fusion.stats.results import Results
from analysis.fusion.stats.sem.fitting import Fitted
from analysis.fusion.stats.sem.measurement import reliabilities, shortest_survey
from analysis.fusion.stats.syntax.model_text import DEFINITION, LOADING, PATH
from analysis.reports.pages import software_versions


def summarise(results: Results, *, title: str, warnings: list[str]) -> dict[str, Any]:
    """Every key is present whatever the status, and empty or None where there is no result."""
    stack, attempt, fitted, proposed = results.stack, results.attempt, results.fitted, results.proposed
    error = attempt.error if attempt else None
    survey = shortest_survey(fitted.solution) if fitted else None
    held_out = proposed.held_out.fitted if proposed else None
    return {
        "analysis": results.kind,
        "title": title,
        "simulated": stack.simulated,
        "status": error.status if error else "ok",
        "explanation": str(error) if error else None,
        "data_sets": [
            {"name": name, "images": len(part), "attributes": list(part.columns)}
            for name, part in stack.sources.items()
        ],
        "images": len(stack.table),
        "attributes": list(stack.table.columns),
        "ranges": {name: ends if np.isfinite(ends).all() else None for name, ends in stack.ranges.items()},
        "model": attempt.text if attempt else None,
        "proposed": proposed is not None,
        "factors": fitted.solution.model.indicators if fitted else {},
        "fit": asdict(fitted.indices) if fitted else None,
        "held_out_fit": asdict(held_out.indices) if held_out else None,
        "paths": _estimates(fitted, PATH),
        "loadings": _estimates(fitted, LOADING),
        "defined": _estimates(fitted, DEFINITION),
        "reliability": _records(reliabilities(fitted.solution)) if fitted else [],
        "dropped": [{"attribute": name, "reason": reason} for name, reason in results.dropped.items()],
        "refit_offered": bool(error and error.negative_variances),
        "negative_variances": error.negative_variances if error else [],
        "fixed_at_zero": attempt.zeroed if attempt else [],
        "survey": asdict(survey) if survey else None,
        "unlinked": [asdict(pair) for pair in attempt.unlinked] if attempt else [],
        "disagreements": [] if results.agreement is None else _records(results.agreement.query("disagree")),
        "settings": asdict(results.settings),
        "seed": results.seed,
        "thinning": results.checks.imputations.thinning if results.checks else None,
        "warnings": warnings,
        "versions": software_versions(),
    }


def _estimates(fitted: Fitted | None, op: str) -> list[dict[Any, Any]]:
    if fitted is None:
        return []
    parameters = fitted.solution.parameters
    return _records(parameters[parameters["op"] == op].drop(columns=["op", "free"]))


def _records(table: pd.DataFrame) -> list[dict[Any, Any]]:
    return table.astype(object).where(table.notna(), None).to_dict("records")
