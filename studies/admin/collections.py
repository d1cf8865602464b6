from typing import Any

from django.contrib import admin
from django.contrib.admin.views.main import ChangeList
from django.core.paginator import Paginator
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.cache import patch_cache_control

from cogsite.jobs import queues
from cogsite.jobs.models import Job
from cogsite.wording import counted
from studies import files
from studies.access import Role, projects_of
from studies.admin.base import ProjectScopedAdmin, action, edit_page, page
from studies.admin.upload_form import MoreImagesForm, NewImagesForm
from studies.imaging.tagging import tagged_as_srgb
from studies.models import Collection, Project, Study
from studies.stimuli import in_display_order, set_dropped, with_sizes
from studies.uploads import start_upload

SETS_PER_PAGE = 24
IMAGES_PER_PAGE = 96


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

    def losses(self, obj: Collection) -> list[str]:
        return [counted(obj.stimuli.count(), "image")]

    def obstacles(self, obj: Collection) -> list[str]:
        studies = Study.objects.filter(
            Q(blocks__collection=obj) | Q(blocks__examples__stimulus__collection=obj)
        ).distinct()
        revised = obj.project.collections.filter(stimuli__parent__collection=obj).distinct()
        # A run that is under way may store its first revision at any moment.
        running = [each for each in Collection.objects.filter(run__source=obj) if each.is_filling]
        return [f"“{user}” uses these images." for user in dict.fromkeys([*studies, *revised, *running])]

    def create(self, request: HttpRequest) -> HttpResponse:
        def start(project: Project, name: str, **upload: Any) -> Collection:
            return start_upload(collection=Collection(project=project, name=name), **upload).collection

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
        last = collection.uploads.first()
        return self.form_page(
            request,
            MoreImagesForm,
            lambda **upload: start_upload(collection=collection, **upload).collection,
            collection,
            initial={"layout": last.layout} if last else {},
            template="admin/studies/upload.html",
            title="Add images",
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
        uploads = list(collection.uploads.defer("table", "files")[:1])
        return self.render(
            request,
            "admin/studies/collection.html",
            collection,
            collection=collection,
            sets=sets,
            rows=[(row, in_display_order(row.stimuli.all())) for row in sets],
            singles=singles,
            kept_sets=collection.kept_sets.count(),
            progress=queues.progress_of(collection.jobs),
            failures=collection.jobs.filter(state=Job.State.FAILED)[:20],
            uploaded=bool(uploads),
            problems=[problem for upload in uploads for problem in upload.problems],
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
        return redirect(f"{collection.get_absolute_url()}?{request.GET.urlencode()}#{kind}-{row.pk}")

    @action
    def cancel(self, request: HttpRequest, collection: Collection) -> None:
        queues.cancel(collection.jobs)

    @action
    def retry(self, request: HttpRequest, collection: Collection) -> None:
        queues.retry(collection.jobs)
