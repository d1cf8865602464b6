"""What the fusion report says, as text for its template."""

from collections.abc import Mapping
from typing import Any

from analysis.fusion.report import tables
from analysis.fusion.report.canvas import short_number
from analysis.fusion.report.changes import Changes, changes_context
from analysis.fusion.stats import proposal
from analysis.fusion.stats.missing import imputation
from analysis.fusion.stats.results import PRIORS, Proposed, Results
from analysis.fusion.stats.sem import fit_indices
from analysis.fusion.stats.sem.fit_indices import FitIndices
from analysis.reports.figures import Chart
from analysis.reports.pages import embedded, p_value, render_page, software_in_words
from cogsite.common.wording import counted, flag, listed

_KICKERS = {"efa": "Factor analysis", "sem": "Structural equation model", "fuse": "Perception model"}
_FAILURES = {
    "mistyped": "The model could not be read.",
    "unidentified": "These data cannot determine the model.",
    "unconverged": "The model did not converge.",
    "inadmissible": "The model has no admissible solution.",
    "no_proposal": "No model could be proposed.",
}
_VERDICTS = {
    "good": "fits well",
    "acceptable": "fits acceptably",
    "poor": "fits poorly",
    "untestable": "has no degrees of freedom, so its fit cannot be tested",
    "unavailable": "was estimated, but these data give no fit indices",
}


def fusion_page(
    results: Results,
    charts: Mapping[str, Chart],
    *,
    title: str,
    warnings: list[str],
    accounts: list[dict[str, Any]],
    changes: Changes | None,
) -> bytes:
    stack, attempt, fitted = results.stack, results.attempt, results.fitted
    images = results.exploration.n if results.exploration and results.kind == "efa" else len(stack.table)
    sample = [counted(images, "image"), counted(len(results.correlation), "attribute")]
    is_fused = len(stack.sources) > 1
    context = {
        "title": title,
        "kicker": "Fused perception model" if is_fused else _KICKERS[results.kind],
        "kind": results.kind,
        "simulated": stack.simulated,
        "refit_flag": flag("--fix-negative-variances"),
        "sample": [counted(len(stack.sources), "data set")] * (results.kind == "fuse") + sample,
        "headline": _headline(results),
        "warnings": warnings,
        "attempt": attempt,
        "error": attempt.error if attempt else None,
        "fitted": fitted,
        "fit": _fit(fitted.indices) if fitted else None,
        "proposed": results.proposed and _proposed(results.proposed),
        "dropped": list(results.dropped.items()),
        "charts": {name: embedded(chart) for name, chart in charts.items()},
        "tables": tables.report_tables(results),
        "changes": changes and changes_context(changes),
        "image_matches": stack.image_matches.shown(),
        "accounts": accounts,
        "settings": results.settings,
        "methods": _methods(results),
    }
    return render_page("reports/fusion/report.html", context)


def _headline(results: Results) -> str:
    if results.attempt and results.attempt.error:
        return _FAILURES[results.attempt.error.status]
    if fitted := results.fitted:
        headline = f"The {'proposed ' * bool(results.proposed)}model {_VERDICTS[fitted.indices.verdict]}."
        paths = fitted.solution.parameters.query("op == '~'")
        if (
            len(paths) > 1
            and fitted.indices.verdict != "poor"
            and not (results.attempt and results.attempt.unlinked)
        ):
            top = max(paths.to_dict("records"), key=lambda path: abs(path["std_all"]))
            headline += (
                f" Its largest path runs from {top['rhs']} to {top['lhs']} ({short_number(top['std_all'])})."
            )
        return headline
    assert results.exploration is not None
    analysis = results.exploration.analysis
    share = 1 - analysis.uniqueness.mean()
    factors = counted(analysis.loadings.shape[1], "factor")
    return f"{share:.0%} of the variance of the attributes is explained by {factors}."


def _fit(fit: FitIndices) -> dict[str, Any] | None:
    if not fit.judged or fit.p is None:
        return None
    cards = [
        ("CFI", fit.cfi, f"Acceptable from {fit_indices.ACCEPTABLE_CFI:.2f}"),
        ("TLI", fit.tli, "Like CFI, but favours simplicity"),
        ("RMSEA", fit.rmsea, f"90% interval {fit.rmsea_ci_low:.3f} to {fit.rmsea_ci_high:.3f}"),
        ("SRMR", fit.srmr, "Typical miss in a correlation"),
    ]
    return {
        "cards": [(name, f"{value:.3f}", note) for name, value, note in cards],
        "test": f"χ²({fit.df}) = {fit.chisq:,.1f}, p {p_value(fit.p)}",
        "n": f"{fit.n:,}",
    }


def _proposed(proposed: Proposed) -> dict[str, str]:
    if fitted := proposed.held_out.fitted:
        fit = fitted.indices
        held_out = f"On the {fit.n:,} held-out images it {_VERDICTS[fit.verdict]}"
        held_out += (
            f" (CFI {fit.cfi:.3f}, RMSEA {fit.rmsea:.3f}, SRMR {fit.srmr:.3f})." if fit.judged else "."
        )
    else:
        held_out = (
            f"On the held-out images it gave no result, so it is unconfirmed. {proposed.held_out.error}"
        )
    return {
        "training": counted(proposed.training_images, "image"),
        "held_out": held_out,
        "outcome": proposed.proposal.outcome_reason,
    }


def _methods(results: Results) -> dict[str, Any]:
    stack, checks, exploration = results.stack, results.checks, results.exploration
    sizes = [
        f"{name} ({counted(len(part), 'image')}, {counted(part.shape[1], 'attribute')})"
        for name, part in stack.sources.items()
    ]
    bounds = "CFI ≥ {:.2f} and RMSEA ≤ {:.2f}"
    return {
        "data_sets": listed(sizes),
        "shared": counted(len(stack.shared), "attribute") if len(sizes) > 1 else "",
        "auxiliary": listed(stack.auxiliary) if stack.auxiliary else "",
        "imputations": str(results.settings.imputations) if checks else "",
        "thinning": str(checks.imputations.thinning) if checks else "",
        "burn_in": str(imputation.BURN_IN),
        "ridge": f"{PRIORS[results.settings.prior] * len(stack.table):.1f}",
        "factors": counted(exploration.analysis.loadings.shape[1], "factor") if exploration else "",
        "min_loading": f"{proposal.MIN_LOADING:.2f}",
        "max_cross_loading": f"{proposal.MAX_CROSS_LOADING:.2f}",
        "has_gaps": results.fitted
        and stack.table[results.fitted.solution.model.attributes].isna().any(axis=None),
        "good": bounds.format(fit_indices.GOOD_CFI, fit_indices.GOOD_RMSEA),
        "acceptable": bounds.format(fit_indices.ACCEPTABLE_CFI, fit_indices.ACCEPTABLE_RMSEA),
        "seed": str(results.seed),
        "software": software_in_words(),
    }
