from typing import Any, cast

from django import forms
from django.contrib import admin
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse

from cogsite.common.queries import count_of
from cogsite.common.wording import counted
from studies.admin.base import ProjectScopedAdmin, edit_page, page
from studies.admin.deletion_summary import answers_in
from studies.design.admin.study_forms import starters_for
from studies.models import Participant, Project, Stimulus
from studies.projects.access import Role, create_project
from studies.stimuli.images import with_sizes


class ProjectForm(forms.Form):
    name = forms.CharField(max_length=120)
    description = forms.CharField(widget=forms.Textarea({"rows": 3}), required=False, max_length=5000)


@admin.register(Project)
class ProjectAdmin(ProjectScopedAdmin[Project]):
    project_path = "pk"
    deleting_role = Role.OWNER
    list_display = ["name", "description", "created_at"]
    search_fields = ["name"]

    def project_of(self, obj: Project) -> Project:
        return obj

    def has_add_permission(self, request: HttpRequest) -> bool:
        return True

    def losses(self, obj: Project) -> list[str]:
        images = Stimulus.objects.filter(collection__project=obj).count()
        return [*answers_in(obj.studies.all()), "all its studies and data sets", counted(images, "image")]

    def create(self, request: HttpRequest) -> HttpResponse:
        return self.form_page(
            request,
            ProjectForm,
            lambda **values: create_project(owner=cast(User, request.user), **values),
            title="New project",
            intro="A project holds images, studies and reports.",
            button="Create the project",
        )

    @page("")
    def overview(self, request: HttpRequest, project: Project) -> HttpResponse:
        complete = count_of(Participant.objects.usable(), "study")
        collections: list[Any] = list(with_sizes(project.collections.all()))
        return self.render(
            request,
            "admin/studies/project.html",
            project,
            collections=collections,
            starters=starters_for(has_sets=any(each.set_count for each in collections[:1])),
            studies=project.studies.annotate(complete=complete).order_by("-pk"),
        )

    @edit_page("edit/", Role.OWNER)
    def edit(self, request: HttpRequest, project: Project) -> HttpResponse:
        def save(**values: str) -> None:
            Project.objects.filter(pk=project.pk).update(**values)

        return self.form_page(
            request, ProjectForm, save, project, initial=vars(project), title="Edit the project"
        )
