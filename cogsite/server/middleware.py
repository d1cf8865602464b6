from collections.abc import Callable

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import resolve

from studies.stimuli.imaging import limits

MAX_PARTICIPANT_BYTES = 300_000
MAX_REQUEST_BYTES = limits.MAX_UNZIPPED_BYTES

Handler = Callable[[HttpRequest], HttpResponse]


def serve_participants(get_response: Handler) -> Handler:
    """The participant API uses no session, message or page policy, so it skips the rest of the stack."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if not request.path_info.startswith("/api/participant/"):
            return get_response(request)
        if _declared_size(request) > MAX_PARTICIPANT_BYTES:
            return JsonResponse(
                {"detail": f"A request can have at most {MAX_PARTICIPANT_BYTES:,} bytes."}, status=413
            )
        match = resolve(request.path_info, "studies.participation.api.urls")
        return match.func(request, **match.kwargs)

    return middleware


def limit_request_size(get_response: Handler) -> Handler:
    """Django puts no limit on uploaded files, and writes them to disk before any view asks who sent them."""

    def middleware(request: HttpRequest) -> HttpResponse:
        size = _declared_size(request)
        limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        # The REST API checks its token before it reads a body.
        if size > limit and (request.path.startswith("/api/v1/") or request.user.is_authenticated):
            limit = MAX_REQUEST_BYTES
        if size > limit:
            return HttpResponse(f"This request can have at most {limit:,} bytes.", "text/plain", status=413)
        return get_response(request)

    return middleware


def _declared_size(request: HttpRequest) -> int:
    declared = request.META.get("CONTENT_LENGTH") or ""
    return int(declared) if declared.isdecimal() else 0
