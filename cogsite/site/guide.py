"""The steps from photographs or from tables of ratings to results, and how far a project has come."""

from dataclasses import dataclass, replace
from typing import Any

from django.http import HttpRequest
from django.urls import reverse

from analysis.fusion.jobs import models_of
from cogsite.common.wording import counted
from cogsite.jobs.queues import progress_of
from revision.models import Run
from studies.admin import panels
from studies.models import Project, Stimulus, Study
from studies.projects.access import Role, projects_of
from studies.stimuli.images import in_display_order

NEWEST_SETS = 3


@dataclass(frozen=True)
class Step:
    title: str
    text: str
    done: bool = False
    button: str = ""
    url: str = ""
    progress: float | None = None
    other_way: str = ""
    other_url: str = ""
    # Whether the button leads to a form, which a viewer is not shown. The other way always does.
    for_editors: bool = False


# What differs from each step's blank form, up to the first step that cannot be started.
Changes = list[dict[str, Any]]

FROM_PHOTOGRAPHS = [
    Step("Create a project", "It holds your images, studies and reports."),
    Step("Upload images", "Photographs, a zip of them, or ready-made sets of your own."),
    Step("Revise them", "Each photograph becomes a triple: easier, original, harder."),
    Step("Create a study", "Look over the sets, drop any, then add consent and instructions."),
    Step("Preview and open", "Try it yourself, then share the link."),
    Step("Collect answers", "Watch them come in."),
    Step("Read the report", "Ratios, figures and CSV files."),
]
FROM_TABLES = [
    FROM_PHOTOGRAPHS[0],
    Step("Upload tables", "Check how the table was read, then import it."),
    Step("Build a model", "Analyse one data set alone, or fuse several."),
    Step("Read the report", "A path diagram, its fit and CSV files."),
]


def home(request: HttpRequest) -> dict[str, Any]:
    projects = list(projects_of(request.user)[:12])
    project = projects[0] if projects else None
    context: dict[str, Any] = {
        "title": "Home",
        "projects": projects,
        "project": project,
        "can_edit": project and projects_of(request.user, Role.EDITOR).filter(pk=project.pk).exists(),
        "steps": steps_of(project),
    }
    if project and (collection := project.collections.filter(sets__dropped=False).first()):
        newest = collection.kept_sets.order_by("-pk").prefetch_related("stimuli")[:NEWEST_SETS]
        context |= {
            "collection": collection,
            "rows": [(row, in_display_order(row.stimuli.all())) for row in newest],
        }
    return context


def steps_of(project: Project | None) -> list[Step]:
    if project and _has_only_tables(project):
        steps, progress = FROM_TABLES, _progress_from_tables(project)
    else:
        steps, progress = FROM_PHOTOGRAPHS, _progress_from_photographs(project)
    reached = [replace(step, **changes) for step, changes in zip(steps, progress, strict=False)]
    return reached + steps[len(reached) :]


def _has_only_tables(project: Project) -> bool:
    return project.datasets.exists() and not Stimulus.objects.filter(collection__project=project).exists()


def _to_do(button: str, url: str, **more: Any) -> dict[str, Any]:
    return {"button": button, "url": url, **more}


def _done(text: str, url: str) -> dict[str, Any]:
    return {"done": True, "text": text, "url": url}


def _table_link(text: str, project: Project) -> dict[str, Any]:
    return {"other_way": text, "other_url": f"{reverse('admin:analysis_dataset_add')}?project={project.pk}"}


def _progress_from_tables(project: Project) -> Changes:
    project_url, models = project.get_absolute_url(), models_of(project)
    found = [_done(project.name, project_url)]
    if not (imported := project.datasets.filter(imported=True).count()):
        return [*found, _to_do("Check the preview", project.datasets.all()[0].get_absolute_url())]
    found.append(_done(counted(imported, "data set"), f"{project_url}#datasets"))

    if not (model := models.select_related("job").first()):
        another = _table_link("Upload another table to fuse with it", project) if imported == 1 else {}
        build = reverse("admin:studies_project_new_model", args=[project.pk])
        return [*found, _to_do("Build", build, for_editors=True, **another)]
    url = model.get_absolute_url()
    if model.job and model.job.unfinished:
        return [*found, _to_do("Watch", url, text=model.title, progress=model.job.progress)]
    if model.summary.get("status") != "ok":
        return [*found, _to_do("See why", url, text=f"“{model}” gave no result.")]
    return [*found, _done(counted(models.count(), "model"), f"{project_url}#models"), _done(model.title, url)]


def _progress_from_photographs(project: Project | None) -> Changes:
    if project is None:
        return [_to_do("New project", reverse("admin:studies_project_add"))]
    found = [_done(project.name, project.get_absolute_url())]

    uploaded = Stimulus.objects.filter(collection__project=project, parent=None)
    if not (newest := uploaded.select_related("collection").last()):
        upload = f"{reverse('admin:studies_collection_add')}?project={project.pk}"
        tables = _table_link("Or start from tables of ratings", project)
        return [*found, _to_do("Upload", upload, for_editors=True, **tables)]
    found.append(_done(counted(uploaded.count(), "image"), newest.collection.get_absolute_url()))

    study = project.studies.first()
    sets = project.collections.filter(sets__isnull=False).first()
    if run := Run.objects.filter(source__project=project).select_related("output").first():
        progress, url = progress_of(run.output.jobs), run.get_absolute_url()
        text = f"{progress.counts['done']} of {counted(progress.total, 'photograph')} revised"
        if progress.unfinished:
            return [*found, _to_do("Watch", url, text=text, progress=progress.fraction)]
        found.append(_done(text, url) if progress.counts["done"] else _to_do("See why", url, text=text))
    elif sets or study:
        found.append({"done": True, "text": "Not needed for these images."})
    else:
        revise = f"{reverse('admin:revision_run_add')}?source={newest.collection_id}"
        return [*found, _to_do("Revise", revise, for_editors=True)]

    if study is None:
        return [*found, _to_do("Look over the sets", sets.get_absolute_url())] if sets else found
    url = study.get_absolute_url()
    found.append(_done(study.name, url))
    if study.state == Study.State.DRAFT:
        return [*found, _to_do("Go to the study", url)]
    found.append(_done(f"The study is {study.state}.", url))
    if not (usable := study.participants.usable().count()):
        return [*found, _to_do("Watch", url)]
    found.append(_done(f"{counted(usable, 'participant')} finished", url))
    if report := study.analyses.filter(simulated=False).first():
        return [*found, _done(report.title, report.get_absolute_url())]
    return [*found, _to_do("Go to the results", f"{url}#results")]


panels.add("project", "admin/steps.html")(lambda project: {"steps": steps_of(project)})
