"""What a reader of the results must be told before trusting them."""

from collections.abc import Iterator

import numpy as np

from analysis.fusion.stats.links import rated_together
from analysis.fusion.stats.missing.imputation import INDEPENDENT
from analysis.fusion.stats.results import Results
from analysis.fusion.stats.sem.fitting import Fitted
from analysis.reports.pages import signed
from cogsite.common.wording import counted, listed, name_some

FEW_IMAGES = 100


def cautions(results: Results) -> list[str]:
    return [*_about_the_model(results), *_about_the_data(results), *results.stack.warnings]


def _about_the_model(results: Results) -> Iterator[str]:
    if not (attempt := results.attempt):
        return
    if attempt.fitted:
        yield from _about_the_fit(attempt.fitted)
        if attempt.zeroed:
            yield (
                f"This is a refit with the variance of {name_some(attempt.zeroed, 8)} fixed at zero, because "
                "the estimate was negative. Say so when you report it."
            )
        if written := [
            relation.lhs
            for relation in attempt.fitted.solution.model.written
            if relation.lhs == relation.rhs and relation.value == 0 and relation.lhs not in attempt.zeroed
        ]:
            yield f"The model's text fixes the variance of {name_some(written, 8)} at zero. Report that too."
    for pair in attempt.unlinked:
        yield (
            f"No shared attribute links {name_some(pair.factors)}: no image was rated on both. Their "
            "correlation is not measured, and paths that depend on it are not to be trusted. To link them, "
            f"have about {pair.bridging_images} images rated on {listed(pair.bridging_attributes)}."
        )
    if results.proposed and results.proposed.passed_over:
        tried = [
            f"{counted(count, 'factor')} ({status})" for count, status in results.proposed.passed_over.items()
        ]
        yield f"Proposals with {listed(tried)} gave no result, so this one has fewer factors."
    if (proposed := results.proposed) and results.exploration:
        factors = results.exploration.analysis.loadings.shape[1]
        if factors != proposed.training_factors:
            yield (
                f"All the images give {counted(factors, 'factor')}, but the {proposed.training_images:,} "
                f"that the model was proposed from gave {proposed.training_factors}. To propose from "
                f"{factors}, give that number of factors in the settings."
            )


def _about_the_fit(fitted: Fitted) -> Iterator[str]:
    indices, parameters = fitted.indices, fitted.solution.parameters
    if indices.verdict == "poor":
        yield (
            f"The model fits poorly (CFI {indices.cfi:.3f}, RMSEA {indices.rmsea:.3f}), so its estimates may "
            "misdescribe the data. Nothing was dropped to improve the fit."
        )
    if fitted.direct_error:
        yield (
            "The estimates are pooled over the imputations. FIML, which checks them and gives the fit "
            f"indices, had no result, so there are no fit indices. It reported: {fitted.direct_error}"
        )
    elif indices.verdict == "unavailable":
        yield (
            "There is no χ², CFI, TLI, RMSEA or SRMR. They compare the model with one in which every "
            "correlation is free, and that cannot be estimated while some attributes share so few images. "
            "The estimates and their intervals do not need it. For the indices, have well over "
            f"{len(fitted.solution.model.attributes)} images rated on the attributes that few now share."
        )
    if fitted.direct_zeroed:
        yield (
            "FIML, which gives the fit indices, estimated a negative variance for "
            f"{name_some(fitted.direct_zeroed, 8)}, so there it is fixed at zero. The pooled estimates did "
            "not need that."
        )
    if undefined := list(parameters["lhs"][parameters["est"].isna()]):
        yield (
            f"{name_some(undefined)} has no value at these estimates. Look for a division by zero, or the "
            "root or logarithm of a negative number."
        )
    if indices.n < FEW_IMAGES:
        yield f"With {counted(indices.n, 'image')}, the intervals and fit indices are rough."
    if fitted.inadmissible_imputations:
        yield (
            f"The solution was inadmissible in {counted(fitted.inadmissible_imputations, 'imputation')}, "
            "though not when pooled. All were kept, since leaving some out would bias the estimates."
        )
    if large := list(parameters.index[(parameters["op"] == "~") & (parameters["std_all"].abs() > 1)]):
        yield f"{name_some(large)} exceeds 1 when standardised: its predictors are hard to tell apart."


def _about_the_data(results: Results) -> Iterator[str]:
    if results.agreement is not None and (count := int(results.agreement["disagree"].sum())):
        worst = results.agreement.iloc[0]
        yield (
            f"The shared attributes behave differently in these data sets, in {count} of "
            f"{counted(len(results.agreement), 'pair')}. “{worst['attribute']}” and “{worst['other']}” "
            f"correlate {signed(worst['first_r'])} in {worst['first_data_set']} but "
            f"{signed(worst['second_r'])} in {worst['second_data_set']}. Fusion assumes that they behave "
            "alike. Check for a reversed scale; otherwise the data sets may not belong in one model."
        )
    if results.exploration and (bound := results.exploration.analysis.at_bound):
        yield f"The factor analysis leaves {name_some(bound)} no unique variance; read it with care."
    if results.exploration and not results.exploration.scree["kept"].any():
        yield "Parallel analysis found no factor stronger than chance."
    if results.settings.standardise:
        yield "Each data set was standardised on its own, which erases real differences between them."
    if not results.checks:
        return
    if never := int(np.triu(rated_together(results.stack.table) == 0).sum()):
        yield (
            f"{counted(never, 'pair')} of attributes were never rated on the same image. Their correlations "
            "rest partly on the prior, and are marked in the correlation figure and table."
        )
    if (left := results.checks.imputations.remaining_autocorrelation) >= INDEPENDENT:
        yield (
            f"Successive imputations are still correlated ({left:.2f}) at the longest spacing, so intervals "
            "may be a little too narrow. More imputations would help."
        )
