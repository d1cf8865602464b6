from functools import partial
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.views.main import ChangeList
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.utils.cache import patch_cache_control

from cogsite.common.wording import counted, name_some
from cogsite.errors import InputError
from cogsite.jobs import queues
from cogsite.jobs.models import Job
from studies.admin.base import ProjectScopedAdmin, action, edit_page, page
from studies.admin.table_field import PostedTable
from studies.design.admin.study_forms import STARTERS, starters_for
from studies.models import Collection, Project, Stimulus, StimulusSet
from studies.projects.access import Role, projects_of
from studies.stimuli import corrections
from studies.stimuli.admin.upload_form import MoreImagesForm, NewImagesForm, ReplacementForm
from studies.stimuli.collection_zip import download_images
from studies.stimuli.images import in_display_order, rename, set_dropped, with_sizes
from studies.stimuli.imaging.tagging import tagged_as_srgb
from studies.stimuli.uploads import upload_problems
from studies.stimuli.uploads.importing import Uploaded, start_replacement, start_upload
from studies.stimuli.uploads.set_tables import read_set_table
from studies.storage import files

SETS_PER_PAGE = 24
IMAGES_PER_PAGE = 96
PROBLEMS_SHOWN = 500
NAMES_IN_A_NOTE = 12


class NameForm(forms.Form):
    name = forms.CharField(max_length=160)


@admin.register(Collection)
class CollectionAdmin(ProjectScopedAdmin[Collection]):
    list_display = ["name", "images", "sets_in_it", "project", "created_at"]
    list_select_related = ["project"]
    search_fields = ["name"]

    def get_changelist_instance(self, request: HttpRequest) -> ChangeList:
        changelist = super().get_changelist_instance(request)
        changelist.result_list = with_sizes(changelist.result_list)
        return changelist

    def images(self, collection: Any) -> int:
        return collection.image_count

    @admin.display(description="sets")
    def sets_in_it(self, collection: Any) -> int:
        return collection.set_count

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        if request.method == "POST":
            # Or a run could start between the look at the obstacles and the deletion.
            objs[0].lock()
        return super().get_deleted_objects(objs, request)

    def losses(self, obj: Collection) -> list[str]:
        return [counted(obj.stimuli.count(), "image")]

    def obstacles(self, obj: Collection) -> list[str]:
        studies = corrections.studies_using(obj)
        revised = obj.project.collections.filter(stimuli__parent__collection=obj).distinct()
        # A run with no set yet may store one at any moment, or be tried again.
        running = obj.project.collections.filter(run__source=obj)
        return [f"“{user}” uses these images." for user in dict.fromkeys([*studies, *revised, *running])]

    def create(self, request: HttpRequest) -> HttpResponse:
        def start(project: Project, name: str, **upload: Any) -> Collection:
            return _upload(request, Collection(project=project, name=name), **upload)

        return self.form_page(
            request,
            NewImagesForm,
            start,
            choices={"project": projects_of(request.user, Role.EDITOR)},
            template="admin/studies/upload.html",
            title="Upload images",
            button="Upload",
        )

    @edit_page("upload/")
    def upload(self, request: HttpRequest, collection: Collection) -> HttpResponse:
        last = collection.uploads.filter(replaces=None).only("layout", "collection").first()
        return self.form_page(
            request,
            MoreImagesForm,
            partial(_upload, request, collection),
            collection,
            initial={"layout": last.layout} if last else {},
            template="admin/studies/upload.html",
            title="Add images",
            intro="A file for a set and condition that are here already replaces that image, unless real "
            "participants have started a study that shows it.",
            button="Upload",
        )

    @page("")
    def overview(self, request: HttpRequest, collection: Collection) -> HttpResponse:
        sets = Paginator(collection.sets.prefetch_related("stimuli"), SETS_PER_PAGE).get_page(
            request.GET.get("sets")
        )
        singles = Paginator(collection.stimuli.filter(set=None), IMAGES_PER_PAGE).get_page(
            request.GET.get("images")
        )
        kept_sets, kept_images = collection.kept_sets.count(), collection.kept_stimuli.count()
        # One that was tried again counts from then.
        last = collection.uploads.defer("table", "files", "problems").order_by("-job__queued_at").first()
        told = last if last and not last.dismissed else None
        problems = upload_problems.outstanding(collection)
        return self.render(
            request,
            "admin/studies/collection.html",
            collection,
            collection=collection,
            sets=sets,
            rows=[(row, in_display_order(row.stimuli.all())) for row in sets],
            singles=singles,
            kept_sets=kept_sets,
            starters=starters_for(has_sets=bool(kept_sets)) if kept_sets or singles else [],
            usual_kind=next(iter(STARTERS)),
            progress=queues.progress_of(collection.jobs),
            failures=collection.jobs.filter(state=Job.State.FAILED)[:20],
            has_kept=bool(kept_images),
            has_dropped=kept_images < collection.stimuli.count(),
            uploaded=collection.uploads.filter(replaces=None).exists(),
            problems=problems[:PROBLEMS_SHOWN],
            more_problems=len(problems[PROBLEMS_SHOWN:]),
            last_upload=told,
            notes=[
                (heading, name_some(names, NAMES_IN_A_NOTE))
                for heading, names in (told.notes if told else {}).items()
            ],
        )

    @edit_page("rename/")
    def rename(self, request: HttpRequest, collection: Collection) -> HttpResponse:
        return self.form_page(
            request,
            NameForm,
            partial(rename, collection),
            collection,
            initial={"name": collection.name},
            title="Rename this collection",
        )

    @page("images.zip")
    def download(self, request: HttpRequest, collection: Collection) -> HttpResponseBase:
        return download_images(collection, with_dropped=request.GET.get("dropped") == "true")

    @edit_page("images/<int:image>/replace/")
    def replace_image(self, request: HttpRequest, collection: Collection, image: int) -> HttpResponse:
        stimulus = get_object_or_404(collection.stimuli, pk=image)

        def start(file: Any) -> str:
            start_replacement(image=stimulus, file=file, by=str(request.user))
            return _back(request, collection)

        return self.form_page(
            request,
            ReplacementForm,
            start,
            collection,
            template="admin/studies/change_images.html",
            title=f"Replace “{stimulus}”",
            button="Replace",
            stimuli=[stimulus],
            replacing=stimulus,
            obstacles=corrections.obstacles_to_replacing(stimulus),
            back=_back(request, collection),
        )

    @edit_page("images/<int:image>/delete/")
    def delete_image(self, request: HttpRequest, collection: Collection, image: int) -> HttpResponse:
        return self._deleting_page(request, get_object_or_404(collection.stimuli, pk=image))

    @edit_page("sets/<int:key>/delete/")
    def delete_set(self, request: HttpRequest, collection: Collection, key: int) -> HttpResponse:
        return self._deleting_page(request, get_object_or_404(collection.sets, pk=key))

    def _deleting_page(self, request: HttpRequest, row: Stimulus | StimulusSet) -> HttpResponse:
        def delete() -> str:
            corrections.delete(row, by=str(request.user))
            messages.success(request, f"Deleted “{row}”.")
            return _back(request, row.collection)

        return self.form_page(
            request,
            forms.Form,
            delete,
            row.collection,
            template="admin/studies/change_images.html",
            title=f"Delete {'the set ' * isinstance(row, StimulusSet)}“{row}”?",
            button="Yes, delete it",
            stimuli=in_display_order(corrections.images_of(row)),
            obstacles=corrections.obstacles_to_deleting(row),
            back=_back(request, row.collection),
            replacing=False,
        )

    @page("images/<int:image>/<str:size>", cacheable=True)
    def image(self, request: HttpRequest, collection: Collection, image: int, size: str) -> HttpResponse:
        stimulus = get_object_or_404(collection.stimuli, pk=image)
        file = stimulus.thumbnail if size == "small" else stimulus.display
        response = HttpResponse(tagged_as_srgb(files.read(file.name)), content_type="image/jpeg")
        patch_cache_control(response, private=True, max_age=3600)
        return response

    @action
    def drop(self, request: HttpRequest, collection: Collection) -> HttpResponse:
        kind = "set" if "set" in request.POST else "image"
        rows: QuerySet[Any] = collection.sets.all() if kind == "set" else collection.stimuli.filter(set=None)
        key = request.POST.get(kind, "")
        row = get_object_or_404(rows, pk=key if key.isdecimal() else 0)
        set_dropped(row, "restore" not in request.POST)
        return redirect(f"{_back(request, collection)}#{kind}-{row.pk}")

    @action
    def dismiss(self, request: HttpRequest, collection: Collection) -> None:
        upload_problems.dismiss(collection)

    @action
    def cancel(self, request: HttpRequest, collection: Collection) -> None:
        queues.cancel(collection.jobs)

    @action
    def retry(self, request: HttpRequest, collection: Collection) -> None:
        queues.retry(collection.jobs)


def _upload(
    request: HttpRequest,
    collection: Collection,
    *,
    table: PostedTable | None,
    uploaded: Uploaded,
    **upload: Any,
) -> Collection:
    read = None
    if table:
        with table.reading(collection.project):
            read = read_set_table(table.data, table.name, collection=collection, declared=table.declared)
        table.preview(collection.project, read.account)
    if not uploaded:
        raise InputError("Choose the table first.")
    start_upload(collection=collection, uploaded=uploaded, table=read, by=str(request.user), **upload)
    if table:
        table.release()
    return collection


def _back(request: HttpRequest, collection: Collection) -> str:
    """To the page of its sets or images that the researcher came from."""
    return f"{collection.get_absolute_url()}?{request.GET.urlencode()}"
