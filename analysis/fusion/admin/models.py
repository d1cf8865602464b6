"""Starting a model from data sets, and changing or comparing one that has been fitted."""

from collections.abc import Iterator
from typing import Any

from django import forms
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from analysis.fusion import jobs
from analysis.fusion.comparison import compare, in_words
from analysis.fusion.follow_ups import mixed_directions
from analysis.fusion.jobs import EFA, MODEL_KINDS, models_of, outline
from analysis.models import Analysis, Dataset
from analysis.results.admin.reports import AnalysisAdmin
from cogsite.errors import InputError
from studies.admin import panels
from studies.admin.base import ProjectScopedAdmin, action, edit_page, page
from studies.models import Project
from studies.projects.admin.projects import ProjectAdmin

MAX_COMPARED = 30
FIT_FORMATS = {
    "n": ("Images", ","),
    "chisq": ("χ²", ",.1f"),
    "df": ("Degrees of freedom", ","),
    **{index: (index.upper(), ".3f") for index in ("cfi", "tli", "rmsea", "srmr")},
    **{index: (index.upper(), ",.1f") for index in ("aic", "bic")},
    "verdict": ("Verdict", ""),
}


@ProjectAdmin.extend
@edit_page("model/")
def new_model(self: ProjectAdmin, request: HttpRequest, project: Project) -> HttpResponse:
    offered = project.datasets.filter(imported=True)
    if not (chosen := _chosen(request, offered)):
        return _choose(self, request, project, offered, title="Build a model")
    return _match(self, request, project, chosen, base=None)


@AnalysisAdmin.extend
@edit_page("edit/")
def edit_model(self: AnalysisAdmin, request: HttpRequest, analysis: Analysis) -> HttpResponse:
    return _match(self, request, analysis.project, [], base=analysis)


@AnalysisAdmin.extend
@edit_page("add-data/")
def add_data(self: AnalysisAdmin, request: HttpRequest, analysis: Analysis) -> HttpResponse:
    if analysis.kind not in MODEL_KINDS:
        raise InputError("This report is not a model of data sets.")
    datasets = analysis.project.datasets.filter(imported=True)
    held = jobs.held_by(analysis)
    if again := [each.name for each in held if str(each.pk) in request.GET.getlist("data")]:
        raise InputError(f"This model has “{again[0]}” already.")
    offered = datasets.exclude(pk__in=[each.pk for each in held])
    if not (chosen := _chosen(request, offered)):
        return _choose(self, request, analysis, offered, title="Add a data set")
    return _match(self, request, analysis.project, chosen, base=analysis)


def _replaced(request: HttpRequest, base: Analysis, added: list[Dataset]) -> dict[int, str]:
    places = {each.pk: request.GET.get(f"place{each.pk}", jobs.predecessor(base, each)) for each in added}
    replaced = {pk: name for pk, name in places.items() if name in base.parameters["data_sets"]}
    if len(set(replaced.values())) < len(replaced):
        raise InputError("Two data sets cannot take the place of the same one. Choose again.")
    return replaced


def _chosen(request: HttpRequest, offered: QuerySet[Dataset]) -> list[Dataset]:
    wanted = set(request.GET.getlist("data"))
    chosen = [dataset for dataset in offered.order_by("pk") if str(dataset.pk) in wanted]
    # Going on with the rest would give their columns what was typed for the missing one's.
    if len(chosen) < len(wanted):
        raise InputError("One of the chosen data sets is no longer on offer. Choose again.")
    return chosen


def _choose(
    site: ProjectScopedAdmin[Any],
    request: HttpRequest,
    obj: object,
    offered: QuerySet[Dataset],
    *,
    title: str,
) -> HttpResponse:
    base = obj if isinstance(obj, Analysis) else None
    datasets = [(each, base and jobs.predecessor(base, each)) for each in offered.order_by("pk")]
    used = base.parameters["data_sets"] if base else []
    return site.render(
        request, "admin/analysis/fusion/choose.html", obj, title=title, datasets=datasets, used=used
    )


def _match(
    site: ProjectScopedAdmin[Any],
    request: HttpRequest,
    project: Project,
    added: list[Dataset],
    *,
    base: Analysis | None,
) -> HttpResponse:
    # It needs pandas and SciPy, which every command would otherwise wait for.
    from analysis.fusion.admin.matching import MatchingPage

    replaced = _replaced(request, base, added) if base else {}
    matching = MatchingPage(
        project, added, replaced, base, request.POST if request.method == "POST" else None
    )
    if "fit" in request.POST and (started := matching.start()):
        return redirect(started)
    return site.render(request, "admin/analysis/fusion/matching.html", base or project, **matching.context())


@AnalysisAdmin.extend
@edit_page("rename/")
def rename(self: AnalysisAdmin, request: HttpRequest, analysis: Analysis) -> HttpResponse:
    if not (factors := analysis.summary.get("factors")):
        raise InputError("This report has no fitted factors to rename.")
    fields = {
        f"factor_{number}": forms.CharField(
            label=factor, initial=factor, max_length=60, help_text=f"Measured by {', '.join(measures)}."
        )
        for number, (factor, measures) in enumerate(factors.items())
    }

    def start(**values: str) -> Analysis:
        names = ("_".join(name.split()) for name in values.values())
        return jobs.rename_factors(analysis, dict(zip(factors, names, strict=True)))

    return self.form_page(
        request,
        type("RenameForm", (forms.Form,), fields),
        start,
        analysis,
        title="Rename the factors",
        intro="This makes a new report with the same numbers under the new names.",
        button="Rename",
    )


@AnalysisAdmin.extend
@action
def refit(self: AnalysisAdmin, request: HttpRequest, analysis: Analysis) -> HttpResponse:
    return redirect(jobs.refit_with_zero_variances(analysis))


@AnalysisAdmin.extend
@page("compare/")
def compare_models(self: AnalysisAdmin, request: HttpRequest, analysis: Analysis) -> HttpResponse:
    comparable, wanted = _comparable(analysis.project), request.GET.get("with", "")
    get_object_or_404(comparable, pk=analysis.pk)
    other = get_object_or_404(comparable, pk=wanted if wanted.isdecimal() else 0)
    before, after = sorted([analysis, other], key=lambda each: each.pk)
    changes = compare(outline(before), outline(after))
    return self.render(
        request,
        "admin/analysis/fusion/compare.html",
        analysis,
        title="Compare two models",
        sides=[("Earlier", before), ("Later", after)],
        changes=changes,
        lines=in_words(changes),
        fit_rows=list(_fit_rows(changes)),
    )


def _fit_rows(changes: dict[str, Any]) -> Iterator[list[str]]:
    for row in changes["fit"]:
        if row["index"] not in ("aic", "bic") or changes["same_values"]:
            label, form = FIT_FORMATS[row["index"]]
            values = (row["before"], row["after"])
            yield [label, *("\N{EN DASH}" if value is None else format(value, form) for value in values)]


def _comparable(project: Project) -> QuerySet[Analysis]:
    return models_of(project).exclude(kind=EFA).exclude(results={})


@panels.add("analysis", "admin/analysis/fusion/panel.html")
def next_steps(analysis: Analysis) -> dict[str, Any]:
    if analysis.kind not in MODEL_KINDS:
        return {"summary": None}
    others = _comparable(analysis.project).exclude(pk=analysis.pk)
    if analysis.kind == EFA:
        others = others.none()
    base = others.filter(pk=analysis.parameters["base"] or 0).first()
    # Reports from 0.2.0 do not hold their changes.
    changes = analysis.summary.get("changes") or (base and compare(outline(base), outline(analysis)))
    return {
        "summary": analysis.summary,
        "others": others.defer("summary")[:MAX_COMPARED],
        "base": base,
        "changes": changes,
        "lines": changes and in_words(changes),
        "mixed": mixed_directions(analysis),
        "follow_ups": analysis.follow_ups.select_related("study"),
    }


@panels.add("analysis_failed", "admin/analysis/fusion/failed.html")
def way_back(analysis: Analysis) -> dict[str, Any]:
    return {"is_model": analysis.kind in MODEL_KINDS}
