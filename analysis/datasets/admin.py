"""Uploading, previewing and listing data sets."""

import io
from dataclasses import replace
from pathlib import PurePath
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from analysis.datasets import storage
from analysis.fusion.jobs import models_of
from analysis.models import Dataset
from analysis.results.admin.base import ResultAdmin
from analysis.results.sources import Standings, sources_of, standing_of
from cogsite.errors import InputError
from studies.admin import panels
from studies.admin.base import action, edit_page, page
from studies.admin.table_field import PostedTable, TableField
from studies.exports.workbook import csv_rows, workbook_download, workbook_name
from studies.models import Project
from studies.projects.access import Role, projects_of
from studies.storage import held_tables

LISTED_MODELS = 8


class UploadForm(forms.Form):
    project = forms.ModelChoiceField(Project.objects.none(), empty_label=None)
    file = TableField(
        label="Table",
        preview_button=False,
        help_text="CSV, TSV or xlsx, with a row for each image or each rating. Exports of Qualtrics, jsPsych "
        "and PsychoPy work as they are.",
    )
    simulated = forms.BooleanField(
        label="These ratings are simulated", required=False, help_text="Every result from them will say so."
    )


class ImportForm(forms.Form):
    file = TableField(label="How the file was read", required=False, preview_button=False)
    name = forms.CharField(max_length=storage.MAX_NAME_LENGTH, help_text="Figures and reports use it.")
    low = forms.FloatField(label="The scale’s lowest value", required=False)
    high = forms.FloatField(label="Its highest value", required=False)


@admin.register(Dataset)
class DatasetAdmin(ResultAdmin[Dataset]):
    list_display = ["name", "images", "attributes", "data", "state", "project", "created_at"]
    list_select_related = ["project"]
    search_fields = ["name"]

    def images(self, dataset: Dataset) -> str:
        return f"{dataset.preview['image_count']:,}"

    def attributes(self, dataset: Dataset) -> int:
        return len(dataset.preview["attributes"])

    def data(self, dataset: Dataset) -> str:
        return ("Simulated" if dataset.simulated else "Real") + ", not imported yet" * (not dataset.imported)

    def create(self, request: HttpRequest) -> HttpResponse:
        return self.form_page(
            request,
            UploadForm,
            _preview,
            choices={"project": projects_of(request.user, Role.EDITOR)},
            title="Upload a data set",
            intro="You will see how the table was read before it is imported. A rating study’s own page "
            "makes a data set of its results.",
            button="Preview",
        )

    @page("")
    def overview(self, request: HttpRequest, dataset: Dataset) -> HttpResponse:
        if not dataset.imported and self.allows(request, dataset, Role.EDITOR):
            return redirect("admin:analysis_dataset_confirm", dataset.pk)
        return self.render(request, "admin/analysis/datasets/page.html", dataset, **_contents(dataset))

    @edit_page("import/")
    def confirm(self, request: HttpRequest, dataset: Dataset) -> HttpResponse:
        upload = dataset.preview.get("upload", {})

        def save(file: PostedTable | None, name: str, low: float | None, high: float | None) -> Dataset:
            # Nothing is imported in a form that the researcher has not seen.
            if file and (
                file.upload or file.wants_preview or {"key": file.key, "entries": file.entries} != upload
            ):
                again = _preview(dataset.project, file, dataset.simulated, name=name, replacing=dataset)
                messages.info(request, "The file was read again. Check the result before you import it.")
                return again
            if (low is None) != (high is None):
                raise InputError("Give both ends of the scale, or neither.")
            scale = None if low is None or high is None else (low, high)
            return storage.import_upload(dataset, name=name, scale=scale)

        if dataset.imported:
            return redirect(dataset)
        return self.form_page(
            request,
            ImportForm,
            save,
            dataset,
            initial={"name": dataset.name, "file": _as_previewed(upload)},
            template="admin/analysis/datasets/page.html",
            **_contents(dataset),
        )

    def delete_model(self, request: HttpRequest, obj: Dataset) -> None:
        super().delete_model(request, obj)
        storage.release_upload(obj)

    @page("table.csv")
    def download(self, request: HttpRequest, dataset: Dataset) -> HttpResponse:
        name, content = _as_csv(dataset)
        saved_as = content_disposition_header(True, name)
        return HttpResponse(content, "text/csv; charset=utf-8", headers={"Content-Disposition": saved_as})

    @page("table.xlsx")
    def download_workbook(self, request: HttpRequest, dataset: Dataset) -> HttpResponseBase:
        name, content = _as_csv(dataset)
        return workbook_download(workbook_name(name), {name: csv_rows(io.BytesIO(content))})

    @action
    def use_current_data(self, request: HttpRequest, dataset: Dataset) -> HttpResponse:
        if not (selection := next((source.selection() for source in sources_of(dataset)), None)):
            raise InputError("This data set has no rating block to take current data from.")
        return redirect(storage.current_dataset(selection))


def _as_csv(dataset: Dataset) -> tuple[str, bytes]:
    """The file's name and content."""
    from analysis.reports.csv_files import csv_bytes

    table = storage.table_of(dataset).frame().reset_index(names="image", allow_duplicates=True)
    standing = standing_of(dataset)
    if standing.notices:
        # In the first row of a column, so that the file stays a table that any program can read.
        notice = [" ".join(standing.notices), *[""] * (len(table) - 1)]
        table.insert(table.shape[1], "cogsite_notice", notice, allow_duplicates=True)
    name = f"{standing.prefix}{slugify(dataset.name) or 'data-set'}.csv"
    return name, csv_bytes(table, simulated=dataset.simulated)


def _preview(
    project: Project, file: PostedTable, simulated: bool, name: str = "", replacing: Dataset | None = None
) -> Dataset:
    from analysis.datasets.reading import data_set_of
    from analysis.ratings.tables.reading import read_ratings

    with file.reading(project):
        ratings = read_ratings(file.data, name=file.name, declared=file.declared, single=False)
        table = replace(data_set_of(ratings, simulated=simulated), name=name or PurePath(file.name).stem)
    upload = {"key": file.hold(project, ratings.account), "entries": file.entries}
    return storage.preview_upload(project=project, table=table, upload=upload, replacing=replacing)


def _as_previewed(upload: dict[str, Any]) -> PostedTable | None:
    if not (held := held_tables.find(upload.get("key"))):
        return None
    return PostedTable(held=held, entries=held.entries, refused=held.entries != upload["entries"])


def _contents(dataset: Dataset) -> dict[str, Any]:
    preview = dataset.preview
    images = preview["images"] or [f"row {number + 1}" for number in range(len(preview["values"]))]
    rows = zip(images, preview["values"], strict=True)
    return {"dataset": dataset, "preview": preview, "rows": rows, "standing": standing_of(dataset)}


@panels.add("project_more", "admin/analysis/datasets/project_panel.html")
def project_datasets(project: Project) -> dict[str, Any]:
    standings = Standings()
    return {
        "datasets": standings.beside(project.datasets.all()),
        "models": standings.beside(models_of(project).select_related("job")[:LISTED_MODELS]),
    }
