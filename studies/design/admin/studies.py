from typing import Any
from urllib.parse import urlencode

from django.conf import settings
from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from cogsite.errors import InputError
from studies import design
from studies.admin.base import ProjectScopedAdmin, action, edit_page, page
from studies.admin.deletion_summary import answers_in
from studies.blocks import TYPES
from studies.design.admin.study_forms import STARTERS, SettingsForm, SimulationForm, new_study_form
from studies.design.advice import advice
from studies.exports.bundle import names_with_data
from studies.models import Participant, Study
from studies.participation import marked_visits, monitoring, places
from studies.participation.api import signed_tokens
from studies.participation.links import participant_link
from studies.participation.rehearsal import simulations, start_simulation
from studies.projects.access import Role
from studies.recruitment import PLATFORMS
from studies.stimuli.admin.choices import collections_of


@admin.register(Study)
class StudyAdmin(ProjectScopedAdmin[Study]):
    deleting_role = Role.OWNER
    list_display = ["name", "state", "project", "created_at"]
    list_select_related = ["project"]
    search_fields = ["name"]

    def losses(self, obj: Study) -> list[str]:
        return answers_in(Study.objects.filter(pk=obj.pk))

    def create(self, request: HttpRequest) -> HttpResponse:
        kind = request.GET["task"] if request.GET.get("task") in STARTERS else next(iter(STARTERS))
        collections = collections_of(request, Role.EDITOR)
        named = request.GET.get("collection", "")
        current = (named.isdecimal() and collections.filter(pk=named).first()) or collections.first()
        choices = TYPES[kind].choices(current.project) if current else {}
        if TYPES[kind].shows_sets:
            collections = collections.filter(sets__isnull=False).distinct()
        if current and choices.keys() & STARTERS[kind].settings:
            # What those settings offer is one project's.
            collections = collections.filter(project=current.project)

        def create_study(question: str, **values: Any) -> Study:
            task = {name: values.pop(name) for name in STARTERS[kind].settings} | {"title": question}
            return design.create_task_study(kind, task=task, by=str(request.user), **values)

        return self.form_page(
            request,
            new_study_form(kind),
            create_study,
            choices=choices | {"collection": collections},
            title=f"New {TYPES[kind].label.lower()} study",
            tabs=[
                (
                    TYPES[other].label,
                    f"?task={other}&collection={current.pk if current else ''}",
                    other == kind,
                )
                for other in STARTERS
            ],
            intro=(
                "You can preview the study, add to it and change all of this until the first "
                "participant arrives."
            ),
            button="Create the study",
        )

    @page("")
    def overview(self, request: HttpRequest, study: Study) -> HttpResponse:
        blocks = [(block, TYPES[block.kind]) for block in study.blocks.select_related("collection")]
        present = {block.kind for block, _ in blocks}
        return self.render(
            request,
            "admin/studies/study.html",
            study,
            study=study,
            link=participant_link(request, study),
            link_is_local=not settings.COGSITE_PUBLIC_URL,
            platform=PLATFORMS[study.platform],
            problems=design.problems(study),
            advice=list(advice(study)) if not study.is_frozen else [],
            blocks=blocks,
            block_types=[type_ for type_ in TYPES.values() if not (type_.once and type_.kind in present)],
            platform_previews=monitoring.platform_previews(study).count(),
            tests=marked_visits.marked(study).count(),
            real=monitoring.summarise(study, Participant.Kind.REAL),
            simulated=monitoring.summarise(study, Participant.Kind.SIMULATED),
            simulation=simulations(study).first(),
            changes=study.changes.all()[:50],
            export_names=names_with_data(present),
        )

    @edit_page("settings/")
    def edit(self, request: HttpRequest, study: Study) -> HttpResponse:
        def save(**values: Any) -> None:
            places.change_settings(study, values, by=str(request.user))

        return self.form_page(request, SettingsForm, save, study, initial=vars(study), title="Study settings")

    @action
    def set_state(self, request: HttpRequest, study: Study) -> None:
        design.set_state(study, request.POST.get("state", ""), by=str(request.user))

    @page("preview/<int:position>/")
    def preview(self, request: HttpRequest, study: Study, position: int) -> HttpResponse:
        if problems := design.problems(study):
            raise InputError(" ".join(problems))
        signed = signed_tokens.sign(study, signed_tokens.RehearsalToken(Participant.Kind.PREVIEW, position))
        return redirect(f"{study.entry_path}?{urlencode({'pass': signed})}")

    @edit_page("simulate/")
    def simulate(self, request: HttpRequest, study: Study) -> HttpResponse:
        def start(**values: Any) -> str:
            start_simulation(study=study, by=str(request.user), **values)
            return f"{study.get_absolute_url()}#rehearsal"

        return self.form_page(
            request,
            SimulationForm,
            start,
            study,
            title="Simulate participants",
            intro="Made-up participants take the study through the same API as real ones. They replace "
            "earlier simulated ones, count towards nothing, and never mix with real results.",
            button="Simulate",
        )
