"""The pages that clone, export and import a study."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse, HttpResponseBase

from cogsite.jobs.models import Job
from studies.admin import panels
from studies.admin.base import edit_page, page
from studies.copying.cloning import clone_study, name_for_copy
from studies.copying.imports import imports_of, start_import
from studies.copying.packing import archive_download
from studies.design.admin.studies import StudyAdmin
from studies.models import Project, Study
from studies.projects.admin.projects import ProjectAdmin

RECENT_IMPORTS = 3

CloneForm = type("CloneForm", (forms.Form,), dict(forms.fields_for_model(Study, ["name"])))


class ImportForm(forms.Form):
    archive = forms.FileField(
        widget=forms.FileInput({"accept": ".zip"}),
        help_text="A zip from “Export with images” on a study’s page, or from cogsite pack.",
    )


@StudyAdmin.extend
@edit_page("clone/")
def clone(self: StudyAdmin, request: HttpRequest, study: Study) -> HttpResponse:
    return self.form_page(
        request,
        CloneForm,
        lambda name: clone_study(study, name=name, by=str(request.user)),
        study,
        initial={"name": name_for_copy(study)},
        title="Clone the study",
        intro="The clone is a draft with the same blocks, examples, rules and settings. It has a new link, "
        "no participants and no recruitment codes, and shows what its collections hold now.",
        button="Clone",
    )


@StudyAdmin.extend
@page("archive.zip")
def archive(self: StudyAdmin, request: HttpRequest, study: Study) -> HttpResponseBase:
    return archive_download(study)


@ProjectAdmin.extend
@edit_page("import/")
def import_study(self: ProjectAdmin, request: HttpRequest, project: Project) -> HttpResponse:
    def start(archive: Any) -> str:
        start_import(project=project, archive=archive, by=str(request.user))
        return f"{project.get_absolute_url()}#imports"

    return self.form_page(
        request,
        ImportForm,
        start,
        project,
        title="Import a study",
        intro="The study arrives as a draft, with its images in new collections of this project.",
        button="Import",
    )


panels.add("study_more", "admin/studies/copying_study.html")(lambda study: {})


@panels.add("project_more", "admin/studies/copying_project.html")
def recent_imports(project: Project) -> dict[str, Any]:
    jobs = imports_of(project)
    return {"imports": jobs[:RECENT_IMPORTS], "importing": jobs.filter(state__in=Job.UNFINISHED).exists()}
