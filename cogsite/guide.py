"""The steps from photographs to results, and how far a project has come."""

from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest
from django.urls import reverse

from cogsite.jobs.queues import progress_of
from cogsite.wording import counted
from revision.models import Run
from studies.access import projects_of
from studies.models import Project, Stimulus, Study
from studies.stimuli import in_display_order

NEWEST_SETS = 3


@dataclass(frozen=True)
class Step:
    title: str
    text: str
    done: bool = False
    button: str = ""
    url: str = ""
    progress: float | None = None


def home(request: HttpRequest) -> dict[str, Any]:
    projects = list(projects_of(request.user)[:12])
    project = projects[0] if projects else None
    context: dict[str, Any] = {
        "title": "Home",
        "projects": projects,
        "project": project,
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
    steps = [
        Step("Create a project", "It holds your images, studies and reports."),
        Step("Upload images", "Photographs, a zip of them, or ready-made sets of your own."),
        Step("Revise them", "Each photograph becomes a triple: easier, original, harder."),
        Step("Create a study", "Look over the sets, drop any, then add consent and instructions."),
        Step("Preview and open", "Try it yourself, then share the link."),
        Step("Collect answers", "Watch them come in."),
        Step("Read the report", "Ratios, figures and CSV files."),
    ]
    for index, changes in enumerate(_progress(project)):
        steps[index] = Step(**(vars(steps[index]) | changes))
    return steps


def _progress(project: Project | None) -> list[dict[str, Any]]:
    """What differs from a step's blank form, up to the first step that cannot be started."""

    def to_do(button: str, url: str, **more: Any) -> dict[str, Any]:
        return {"button": button, "url": url, **more}

    def done(text: str, url: str) -> dict[str, Any]:
        return {"done": True, "text": text, "url": url}

    if project is None:
        return [to_do("New project", reverse("admin:studies_project_add"))]
    found = [done(project.name, project.get_absolute_url())]

    uploaded = Stimulus.objects.filter(collection__project=project, parent=None)
    if not (newest := uploaded.select_related("collection").last()):
        return [*found, to_do("Upload", f"{reverse('admin:studies_collection_add')}?project={project.pk}")]
    found.append(done(counted(uploaded.count(), "image"), newest.collection.get_absolute_url()))

    study = project.studies.first()
    sets = project.collections.filter(sets__isnull=False).first()
    if run := Run.objects.filter(source__project=project).select_related("output").first():
        progress, url = progress_of(run.output.jobs), run.get_absolute_url()
        text = f"{progress.counts['done']} of {counted(progress.total, 'photograph')} revised"
        if progress.unfinished:
            return [*found, to_do("Watch", url, text=text, progress=progress.fraction)]
        found.append(done(text, url) if progress.counts["done"] else to_do("See why", url, text=text))
    elif sets or study:
        found.append({"done": True, "text": "Not needed for these images."})
    else:
        return [*found, to_do("Revise", f"{reverse('admin:revision_run_add')}?source={newest.collection_id}")]

    if study is None:
        return [*found, to_do("Look over the sets", sets.get_absolute_url())] if sets else found
    url = study.get_absolute_url()
    found.append(done(study.name, url))
    if study.state == Study.State.DRAFT:
        return [*found, to_do("Go to the study", url)]
    found.append(done(f"The study is {study.state}.", url))
    if not (usable := study.participants.usable().count()):
        return [*found, to_do("Watch", url)]
    found.append(done(f"{counted(usable, 'participant')} finished", url))
    if report := study.analyses.filter(simulated=False).first():
        return [*found, done(report.title, report.get_absolute_url())]
    return [*found, to_do("Go to the results", f"{url}#results")]
