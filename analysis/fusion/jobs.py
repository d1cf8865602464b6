"""Fusion, factor analysis and structural models as jobs. The numerical code is imported only on use."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from django.db.models import QuerySet

from analysis.datasets.storage import current_dataset, table_of
from analysis.models import Analysis, Dataset
from analysis.results.jobs import AnalysisKind, Files
from analysis.results.sources import sources_of, to_stored
from cogsite.errors import InputError
from studies.models import Project
from studies.storage import files

if TYPE_CHECKING:
    from analysis.fusion.plan import Plan

# What a data set's name gains if it is taken.
_NUMBER = re.compile(r" \(\d{1,2}\)$")


def start_model(
    kind: str,
    plan: Plan,
    *,
    project: Project,
    title: str,
    step: str,
    base: Analysis | None = None,
    sources: Sequence[dict[str, Any]] = (),
) -> Analysis:
    """`step` says in a few words how it came about, and `base` is the result to compare it with."""
    if kind == EFA:
        plan = replace(plan, earlier=None)
    elif base and base.results and base.kind != EFA:
        plan = replace(plan, earlier=outline(base))
    return MODEL_KINDS[kind].start_with(
        plan.files(),
        project=project,
        title=title,
        simulated=any(data_set.simulated for data_set in plan.data_sets),
        parameters=plan.parameters() | {"step": step, "base": base and base.pk},
        sources=list(sources),
    )


def models_of(project: Project) -> QuerySet[Analysis]:
    return project.analyses.filter(kind__in=MODEL_KINDS)


def outline(analysis: Analysis) -> dict[str, Any]:
    """What a comparison needs of a finished model."""
    return analysis.summary | {"mapping": analysis.parameters["mapping"]}


def plan_of(analysis: Analysis) -> Plan:
    if analysis.kind not in MODEL_KINDS:
        raise InputError("This report is not a model of data sets.")
    return _plan(analysis, {name: files.read(stored) for name, stored in analysis.inputs.items()})


def held_by(analysis: Analysis) -> list[Dataset]:
    """The project's data sets that the model has. A name is not enough: a corrected table may have it now."""
    stored = dict(zip(analysis.parameters["data_sets"], sorted(analysis.inputs), strict=False))
    return [
        dataset
        for dataset in analysis.project.datasets.filter(name__in=stored)
        if files.read(dataset.file) == files.read(analysis.inputs[stored[dataset.name]])
    ]


def predecessor(analysis: Analysis, dataset: Dataset) -> str:
    """The name of the model's data set that this one seems to be a newer version of, if any."""
    used = analysis.parameters["data_sets"]
    if dataset.name in used:
        return dataset.name
    if blocks := {(source.study, source.block) for source in sources_of(dataset)}:
        # Real answers take the place of a rehearsal too.
        return next(
            (each.data_set for each in sources_of(analysis) if (each.study, each.block) in blocks), ""
        )
    return next((name for name in used if _NUMBER.sub("", name) == _NUMBER.sub("", dataset.name)), "")


def rename_factors(analysis: Analysis, names: Mapping[str, str]) -> Analysis:
    """A proposal is made again under the new names, so that its report still says how it was found."""
    from analysis.fusion.stats.syntax import model_text

    plan, summary = plan_of(analysis), analysis.summary
    text = model_text.rename_factors(summary["model"], names, summary["attributes"])
    if plan.model is None:
        as_proposed = {new: old for old, new in plan.settings.factor_names.items()}
        renamed = {as_proposed.get(old, old): names.get(old, old) for old in summary["factors"]}
        plan = replace(plan, settings=replace(plan.settings, factor_names=renamed))
    else:
        plan = replace(plan, model=text)
    return _vary(analysis, plan, step="factors renamed")


def refit_with_zero_variances(analysis: Analysis) -> Analysis:
    if not analysis.summary.get("refit_offered"):
        raise InputError("This model has no negative variance to fix.")
    plan = plan_of(analysis)
    plan = replace(plan, settings=replace(plan.settings, fix_negative_variances=True))
    return _vary(analysis, plan, step="variances fixed at zero")


def refit_on_current_data(analysis: Analysis) -> Analysis:
    """Each data set that came from a study gives way to that study's means as they are now."""
    plan, newer, sources = plan_of(analysis), {}, []
    for source in sources_of(analysis):
        if selection := source.selection():
            dataset = current_dataset(selection)
            newer[source.data_set] = table_of(dataset)
            sources += dataset.sources
        else:
            sources += to_stored(source)
    if not newer:
        raise InputError("The study’s rating block is gone, so there are no current data.")
    if len({table.name for table in newer.values()}) < len(newer):
        raise InputError("Two of this model’s data sets come from the same block. Build a model with one.")
    # As when a data set is added, a model that had a result keeps one.
    if analysis.summary.get("fit"):
        plan = replace(plan, settings=replace(plan.settings, fix_negative_variances=True))
    return start_model(
        analysis.kind,
        plan.replacing(newer),
        project=analysis.project,
        title=analysis.title,
        step="on current data",
        base=analysis,
        sources=sources,
    )


def _vary(analysis: Analysis, plan: Plan, *, step: str) -> Analysis:
    """Another model of the same data."""
    same = {name: getattr(analysis, name) for name in ("project", "title", "sources")}
    return start_model(analysis.kind, plan, step=step, **same)


def _plan(analysis: Analysis, inputs: Files) -> Plan:
    from analysis.fusion.plan import Plan

    return Plan.from_stored(analysis.parameters, inputs)


def _compute(analysis: Analysis, inputs: Files, report: Callable[[float], None]) -> Files:
    from analysis.fusion.analyse import analyse_efa, analyse_sem, fuse

    plan = _plan(analysis, inputs)
    common: dict[str, Any] = {"title": analysis.title, "mapping": plan.mapping, "settings": plan.settings}
    if analysis.kind == EFA:
        return analyse_efa(plan.data_sets[0], seed=plan.seed, **common)
    common["earlier"] = plan.earlier
    if analysis.kind == SEM:
        return analyse_sem(plan.data_sets[0], model=plan.model or "", **common)
    return fuse(
        plan.data_sets, model=plan.model, seed=plan.seed, progress=lambda done, _: report(done), **common
    )


FUSE, EFA, SEM = "fuse", "efa", "sem"
MODEL_KINDS = {
    name: AnalysisKind(name, label, _compute)
    for name, label in {FUSE: "Perception model", EFA: "Factor analysis", SEM: "Structural model"}.items()
}
