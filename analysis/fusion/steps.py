"""The steps of each analysis, from a stacked table to its results."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.fusion.stacking import MAX_ATTRIBUTES, check_analysable, check_not_redundant
from analysis.fusion.stats.factors import factor_analysis, most_factors, parallel_analysis
from analysis.fusion.stats.links import rated_together
from analysis.fusion.stats.missing import diagnostics
from analysis.fusion.stats.missing.imputation import Imputations, impute
from analysis.fusion.stats.proposal import Proposal, propose
from analysis.fusion.stats.results import (
    PRIORS,
    Exploration,
    ImputationChecks,
    Proposed,
    Results,
    Settings,
    Stack,
)
from analysis.fusion.stats.sem.fitting import Attempt, attempt_model
from analysis.fusion.stats.syntax.model_text import ModelError, name_key, rename_factors
from cogsite.common.wording import counted
from cogsite.errors import InputError

HELD_OUT_SHARE = 0.25

Progress = Callable[[float, str], object]
"""Told the share done and the step that is starting."""


def run_efa(stack: Stack, settings: Settings, seed: int) -> Results:
    table = stack.table[stack.modelled].dropna()
    if gaps := len(stack.table) - len(table):
        if len(table) <= table.shape[1]:
            raise InputError(
                f"Only {counted(len(table), 'row')} have every attribute. Fusion can impute the gaps."
            )
        note = f"Left out {counted(gaps, 'row')} with gaps. Fusion would impute them."
        stack = replace(stack, warnings=[*stack.warnings, note])
    check_analysable(table)
    correlation = table.corr()
    exploration = _explore(correlation, len(table), settings, np.random.default_rng(seed))
    if exploration is None:
        raise InputError("Factor analysis needs at least three attributes.")
    return Results("efa", stack, settings, seed, correlation, exploration)


def run_sem(stack: Stack, text: str, settings: Settings) -> Results:
    attempt = attempt_model(text, stack.table, fix_negative_variances=settings.fix_negative_variances)
    used = attempt.fitted.solution.model.attributes if attempt.fitted else stack.modelled[:MAX_ATTRIBUTES]
    return Results("sem", stack, settings, 0, stack.table[used].corr(), attempt=attempt)


def check_fusable(stack: Stack, settings: Settings) -> None:
    """Raise for whatever would stop a fusion and can be known without running it."""
    check_analysable(stack.table)
    for source in stack.sources.values():
        check_not_redundant(source)
    _most_factors(len(stack.modelled), settings)
    _outcome(stack, settings)


def run_fusion(stack: Stack, text: str | None, settings: Settings, seed: int, progress: Progress) -> Results:
    table, modelled = stack.table, stack.modelled
    check_fusable(stack, settings)
    # Each step has a stream of its own, so that a change of model leaves the imputations as they were.
    imputing, hiding, exploring, proposing = np.random.default_rng(seed).spawn(4)
    progress(0.0, "Imputing")
    imputations = _impute(table, settings, imputing)
    correlation = _correlation(table, imputations)
    checks = None
    if imputations:
        progress(0.25, "Checking the imputations")
        checks = ImputationChecks(
            imputations,
            diagnostics.imputed_distributions(table, imputations.tables, stack.ranges),
            diagnostics.hidden_value_recovery(table, ridge_share=PRIORS[settings.prior], rng=hiding),
        )
    progress(0.35, "Finding factors")
    exploration = _explore(
        correlation.loc[modelled, modelled], _fewest_rated(table[modelled]), settings, exploring
    )
    agreement = diagnostics.shared_correlations(stack.sources)
    results = Results("fuse", stack, settings, seed, correlation, exploration, checks, agreement)
    completed = imputations.tables if imputations else None
    if text is None:
        progress(0.4, "Proposing a model")
        try:
            proposed = _propose(stack, completed, settings, proposing)
        except ModelError as error:
            return replace(results, attempt=Attempt("", None, error))
        text = rename_factors(proposed.proposal.text, settings.factor_names, list(table.columns))
        results = replace(results, proposed=proposed)
    progress(0.6, "Fitting the model")
    refit, is_proposal = settings.fix_negative_variances, results.proposed is not None
    attempt = attempt_model(text, table, completed, fix_negative_variances=refit, proposed=is_proposal)
    if results.proposed and attempt.fitted and attempt.zeroed:
        # In the text, they survive when the researcher edits the proposal.
        lines = [f"{name} ~~ 0*{name}  # estimated below zero\n" for name in attempt.zeroed]
        attempt = replace(attempt, text="".join([text, "\n", *lines]))
    if attempt.fitted and imputations:
        others, failed = diagnostics.other_estimates(attempt.fitted, table, stack.sources)
        results = replace(results, other_estimates=others, failed_routes=failed)
    return replace(results, attempt=attempt)


def _impute(table: pd.DataFrame, settings: Settings, rng: np.random.Generator) -> Imputations | None:
    if table.notna().all(axis=None):
        return None
    return impute(table.to_numpy(), count=settings.imputations, rng=rng, ridge_share=PRIORS[settings.prior])


def _correlation(table: pd.DataFrame, imputations: Imputations | None) -> pd.DataFrame:
    return (
        pd.DataFrame(imputations.correlation, table.columns, table.columns) if imputations else table.corr()
    )


def _fewest_rated(table: pd.DataFrame) -> int:
    """The sample size to credit a completed table with, since imputed rows add no information."""
    return int(table.count().min())


def _most_factors(attributes: int, settings: Settings) -> int:
    most = most_factors(attributes)
    if 0 < most < (settings.factors or 0):
        raise InputError(f"{attributes} attributes can determine at most {counted(most, 'factor')}.")
    return most


def _outcome(stack: Stack, settings: Settings) -> str | None:
    wanted = name_key(settings.outcome or "")
    outcome = next((name for name in stack.modelled if name_key(name) == wanted), None)
    if settings.outcome and not outcome:
        raise InputError(f"The outcome “{settings.outcome}” is not among the attributes to be modelled.")
    return outcome


def _explore(
    correlation: pd.DataFrame, n: int, settings: Settings, rng: np.random.Generator
) -> Exploration | None:
    most = _most_factors(len(correlation), settings)
    if not most:
        return None
    scree = parallel_analysis(correlation, n=n, rng=rng)
    factors = settings.factors or int(np.clip(scree["kept"].sum(), 1, most))
    return Exploration(
        scree, factor_analysis(correlation, factors=factors, n=n, rotation=settings.rotation), n
    )


def _propose(
    stack: Stack, completed: np.ndarray | None, settings: Settings, rng: np.random.Generator
) -> Proposed:
    """Propose from some of the images, imputed afresh so that the held-out ones do not shape it.

    A proposal that gives no result, on those images or on all of them, yields to a simpler one.
    """
    table, modelled, outcome = stack.table, stack.modelled, _outcome(stack, settings)
    held_out = rng.permutation(len(table)) < HELD_OUT_SHARE * len(table)
    training = table[~held_out]
    check_analysable(training)
    imputations = _impute(training, settings, rng)
    correlation = _correlation(training, imputations).loc[modelled, modelled]
    n = _fewest_rated(training[modelled])
    exploration = _explore(correlation, n, settings, rng)
    most = exploration.analysis.loadings.shape[1] if exploration else 0

    together, copies = rated_together(training), imputations.tables if imputations else None

    def candidates() -> Iterator[tuple[int, Proposal, ModelError | None]]:
        for factors in [most] if settings.factors and most else range(most, 0, -1):
            analysis = factor_analysis(correlation, factors=factors, n=n, rotation=settings.rotation)
            unstable: list[str] = []
            while proposal := propose(analysis, together, outcome=outcome, unstable=unstable):
                attempt = attempt_model(proposal.text, training, copies, proposed=True)
                if not attempt.any_error:
                    attempt = attempt_model(proposal.text, table, completed, proposed=True)
                yield factors, proposal, attempt.any_error
                suspects = [name for name in attempt.zeroed if name in modelled and name not in unstable]
                if not suspects:
                    break
                unstable.append(suspects[-1])

    first, passed_over = None, dict[int, str]()
    for factors, proposal, error in candidates():
        if error is None:
            passed_over.pop(factors, None)
            break
        first, passed_over[factors] = first or proposal, error.status
    else:
        if first is None:
            raise ModelError(
                "no_proposal",
                "The attributes do not clearly share any factor. Look at the correlations, and write a "
                "model if you expect one.",
            )
        # Since none gave a result, the fullest one is the one to explain.
        proposal, passed_over = first, {}
    held_out_copies = None if completed is None else completed[:, held_out]
    tested = attempt_model(proposal.text, table[held_out], held_out_copies, proposed=True)
    return Proposed(proposal, passed_over, len(training), most, tested)
