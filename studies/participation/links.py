from django.conf import settings
from django.db.models import QuerySet
from django.http import Http404, HttpRequest

from cogsite.common.queries import Prepared
from studies.models import Study
from studies.recruitment import PLATFORMS


def site_url(request: HttpRequest) -> str:
    return settings.COGSITE_PUBLIC_URL or request.build_absolute_uri("/").rstrip("/")


def participant_link(request: HttpRequest, study: Study) -> str:
    """The link to share, or to register with the study's platform."""
    return site_url(request) + study.entry_path + PLATFORMS[study.platform].query


def linked_study(link_key: str) -> Study:
    if not (found := _with_link(link_key)):
        raise Http404
    return found[0]


@Prepared
def _with_link(link_key: str) -> QuerySet[Study]:
    return Study.objects.filter(link_key=link_key)
