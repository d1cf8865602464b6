from django.contrib import admin
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.cache import patch_cache_control

from revision import maps
from revision.admin.curves import chart_of
from revision.engine.conditions import CONDITIONS
from revision.models import Result
from studies.admin.base import ProjectScopedAdmin, page
from studies.models import Collection
from studies.stimuli.admin.collections import CollectionAdmin
from studies.stimuli.imaging.encoding import encode_png
from studies.stimuli.imaging.tagging import tagged_as_srgb
from studies.storage import files

# What each end of a field's scale means.
FIELD_ENDS = {
    "hue": ("red to pink", "red to orange"),
    "saturation": ("paler", "richer"),
    "brightness": ("darker", "brighter"),
    "blur": ("sharper", "softer"),
}


@admin.register(Result)
class ResultAdmin(ProjectScopedAdmin[Result]):
    project_path = "photograph__collection__project"
    list_display = ["photograph", "condition", "note"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Result]:
        # The photographs can stay in the project when their revisions are deleted.
        return super().get_queryset(request).filter(stimulus__collection__project__hidden_at=None)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Result | None = None) -> bool:
        return False

    @page("")
    def overview(self, request: HttpRequest, result: Result) -> HttpResponse:
        condition, measures = CONDITIONS[result.condition], result.measures
        return self.render(
            request,
            "admin/revision/result.html",
            result,
            result=result,
            plan=result.plan,
            condition=condition,
            measures=measures,
            response_percent=100 * measures.response_change,
            chart=chart_of(measures, condition),
            field_ends=FIELD_ENDS,
        )

    @page("pictures/<str:name>", cacheable=True)
    def picture(self, request: HttpRequest, result: Result, name: str) -> HttpResponse:
        if name in maps.NAMES:
            image = maps.draw(maps.unpack(files.read(result.maps.name)), name)
            response = HttpResponse(encode_png(image), content_type="image/png")
        elif name == "revised":
            file = result.stimulus.display if result.stimulus else result.picture
            response = HttpResponse(tagged_as_srgb(files.read(file.name)), content_type="image/jpeg")
        else:
            raise Http404
        patch_cache_control(response, private=True, max_age=3600)
        return response


@CollectionAdmin.extend
@page("revisions/<int:image>/")
def revision(self: CollectionAdmin, request: HttpRequest, collection: Collection, image: int) -> HttpResponse:
    """Lets a page of sets link to results without looking each one up."""
    result = Result.objects.filter(stimulus__collection=collection, stimulus=image).first()
    # An imported revision has only its picture.
    return (
        redirect(result)
        if result
        else redirect("admin:studies_collection_image", collection.pk, image, "large")
    )
