from typing import Any

from django.contrib import admin
from django.contrib.admin.views.main import ChangeList
from django.http import HttpRequest, HttpResponse

from cogsite.jobs.models import Job
from cogsite.jobs.queues import progress_by_subject
from revision.admin.forms import RunForm, initial_from
from revision.models import Run, Tryout
from revision.runs import HELD_BACK, start_run
from revision.tryouts import start_tryout
from studies.admin import panels
from studies.admin.base import ProjectScopedAdmin, edit_page
from studies.models import Collection
from studies.projects.access import Role
from studies.stimuli.admin.choices import collections_of

LISTED_TRYOUTS = 5


@admin.register(Run)
class RunAdmin(ProjectScopedAdmin[Run]):
    project_path = "source__project"
    list_display = ["name", "state", "source", "versions", "network", "seed", "created_at"]
    list_select_related = ["output", "source"]

    def get_changelist_instance(self, request: HttpRequest) -> ChangeList:
        listing = super().get_changelist_instance(request)
        progress = progress_by_subject([run.output.job_subject for run in listing.result_list])
        for run in listing.result_list:
            run.progress = progress[run.output.job_subject]
        return listing

    @admin.display(ordering="output__name")
    def name(self, run: Run) -> str:
        return str(run)

    def state(self, run: Any) -> str:
        progress, counts = run.progress, run.progress.counts
        done = counts[Job.State.DONE]
        if done == progress.total:
            return "Finished"
        if progress.unfinished:
            word = "Running" if done or counts[Job.State.RUNNING] else "Waiting"
        else:
            word = "Cancelled" if counts[Job.State.CANCELLED] else f"{counts[Job.State.FAILED]:,} failed"
        return f"{word}, {done:,} of {progress.total:,} done"

    @admin.display(description="conditions")
    def versions(self, run: Run) -> str:
        return ", ".join(run.conditions)

    def has_delete_permission(self, request: HttpRequest, obj: Run | None = None) -> bool:
        # A run goes with its sets, from their page.
        return False

    def create(self, request: HttpRequest) -> HttpResponse:
        return self._run_form(request, {})

    @edit_page("again/")
    def again(self, request: HttpRequest, run: Run) -> HttpResponse:
        return self._run_form(request, {"source": run.source_id, **initial_from(run)})

    def _run_form(self, request: HttpRequest, initial: dict[str, Any]) -> HttpResponse:
        single = collections_of(request, Role.EDITOR).filter(stimuli__set=None, stimuli__isnull=False)
        return self.form_page(
            request,
            RunForm,
            start_tryout if "try" in request.POST else start_run,
            initial=initial,
            choices={"source": single.distinct()},
            template="admin/revision/plan_form.html",
            title="Revise photographs",
            intro="Each photograph becomes a set: the original, and one version for each condition.",
        )


@panels.add("collection", "admin/revision/collection_panel.html")
def collection_panel(collection: Collection) -> dict[str, Any]:
    run = Run.objects.filter(output=collection).select_related("source").first()
    tryouts = Tryout.objects.filter(photograph__collection=collection).select_related("photograph")
    return {
        "run": run,
        "held_back": run and collection.sets.filter(dropped=True, note__startswith=HELD_BACK).count(),
        "tryouts": tryouts[:LISTED_TRYOUTS],
    }


panels.add("collection_buttons", "admin/revision/collection_buttons.html")(lambda collection: {})
