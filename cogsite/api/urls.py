from django.db.models import Model
from django.http import HttpRequest, JsonResponse
from django.urls import URLPattern, path
from django.views.decorators.csrf import csrf_exempt
from drf_spectacular.views import SpectacularJSONAPIView

from analysis.models import Analysis
from cogsite.api import blocks, copies, images, jobs, marked_visits, projects, results, runs, studies
from revision.models import Run
from studies.models import Collection


def _job_routes(prefix: str, model: type[Model]) -> list[URLPattern]:
    views = {"progress": jobs.Progress, "cancel": jobs.Cancel, "retry": jobs.Retry}
    return [path(f"{prefix}/<int:pk>/{name}", view.as_view(model=model)) for name, view in views.items()]


@csrf_exempt
def no_such_route(request: HttpRequest, rest: str) -> JsonResponse:
    return JsonResponse({"detail": "There is no such route. /api/v1/schema lists them all."}, status=404)


urlpatterns = [
    path("schema", SpectacularJSONAPIView.as_view(authentication_classes=[]), name="api-schema"),
    path("projects", projects.Projects.as_view()),
    path("projects/<int:pk>", projects.OneProject.as_view()),
    path("projects/<int:pk>/attributes", projects.Attributes.as_view()),
    path("projects/<int:pk>/collections", images.Collections.as_view()),
    path("projects/<int:pk>/runs", runs.Runs.as_view()),
    path("projects/<int:pk>/studies", studies.Studies.as_view()),
    path("projects/<int:pk>/imports", copies.Imports.as_view()),
    path("projects/<int:pk>/analyses", results.Analyses.as_view()),
    path("attributes/<int:pk>", projects.OneAttribute.as_view()),
    path("collections/<int:pk>", images.OneCollection.as_view()),
    path("collections/<int:pk>/uploads", images.Uploads.as_view()),
    path("collections/<int:pk>/sets", images.Sets.as_view()),
    path("collections/<int:pk>/images", images.Images.as_view()),
    path("collections/<int:pk>/zip", images.CollectionZip.as_view()),
    *_job_routes("collections", Collection),
    path("sets/<int:pk>", images.OneSet.as_view()),
    path("images/<int:pk>", images.OneImage.as_view()),
    path("images/<int:pk>/file", images.ImageFile.as_view()),
    path("images/<int:pk>/replacement", images.Replacement.as_view()),
    path("runs/<int:pk>", runs.OneRun.as_view()),
    *_job_routes("runs", Run),
    path("studies/<int:pk>", studies.OneStudy.as_view()),
    path("studies/<int:pk>/blocks", blocks.Blocks.as_view()),
    path("studies/<int:pk>/rules", studies.QualityRules.as_view()),
    path("studies/<int:pk>/recruitment", studies.Recruitment.as_view()),
    path("studies/<int:pk>/readiness", studies.Readiness.as_view()),
    path("studies/<int:pk>/state", studies.State.as_view()),
    path("studies/<int:pk>/simulation", studies.Rehearsal.as_view()),
    path("studies/<int:pk>/counts", studies.Counts.as_view()),
    path("studies/<int:pk>/tests", marked_visits.Tests.as_view()),
    path("studies/<int:pk>/clone", copies.Clone.as_view()),
    path("studies/<int:pk>/archive", copies.StudyArchive.as_view()),
    path("studies/<int:pk>/exports/<str:name>", results.Export.as_view()),
    path("studies/<int:pk>/analyses", results.StudyAnalyses.as_view()),
    path("tests/<int:pk>", marked_visits.OneTest.as_view()),
    path("blocks/<int:pk>", blocks.OneBlock.as_view()),
    path("blocks/<int:pk>/examples", blocks.Examples.as_view()),
    path("examples/<int:pk>", blocks.OneExample.as_view()),
    path("analyses/<int:pk>", results.OneAnalysis.as_view()),
    path("analyses/<int:pk>/files/<str:name>", results.AnalysisFile.as_view()),
    *_job_routes("analyses", Analysis),
    path("<path:rest>", no_such_route),
]
