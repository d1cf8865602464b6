"""The participant API. It uses no cookie, and a token opens only its owner's trials.

These are plain views, because REST framework's own work per request would add much to an answer's cost.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any

import msgspec
from django.core.exceptions import ObjectDoesNotExist
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseNotAllowed
from django.shortcuts import render
from django.utils.crypto import constant_time_compare
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from cogsite.common.queries import Prepared
from cogsite.errors import InputError
from studies.blocks import TYPES
from studies.models import Participant, Participants, Study, Trial
from studies.participation import answering, erasure, monitoring
from studies.participation.api import messages, signed_tokens
from studies.participation.api.identity import identify
from studies.participation.api.rate_limit import too_many_from
from studies.participation.api.replies import (
    describe_departure,
    describe_exit,
    describe_page,
    describe_refusal,
    describe_session,
)
from studies.participation.enrolment import enrol
from studies.participation.links import linked_study, site_url
from studies.recruitment.base import Identity, Outcome, Refused
from studies.stimuli.imaging.tagging import tagged_as_srgb

MAX_TRIAL_NUMBER = 1_000_000

View = Callable[..., HttpResponse]


def endpoint(method: str, message: type[msgspec.Struct]) -> Callable[[Callable[..., Any]], View]:
    """The view is given the checked message, and returns a response or something to send as JSON."""
    decoder = msgspec.json.Decoder(message)

    def decorate(view: Callable[..., Any]) -> View:
        @wraps(view)
        def respond(request: HttpRequest, **arguments: Any) -> HttpResponse:
            if request.method != method:
                return HttpResponseNotAllowed([method])
            try:
                result = view(request, decoder.decode(request.read() or b"{}"), **arguments)
            except (msgspec.DecodeError, UnicodeError, RecursionError, InputError) as error:
                return _json({"detail": str(error)}, 400)
            except ObjectDoesNotExist:
                # Erased or deleted since this request began.
                raise Http404 from None
            return result if isinstance(result, HttpResponse) else _json(result)

        return respond

    return decorate


@endpoint("POST", messages.Enrolment)
def enrolment(request: HttpRequest, message: messages.Enrolment, link_key: str) -> dict[str, Any]:
    study = linked_study(link_key)
    parameters = {name: value.strip() for name, value in message.parameters.items()}
    reply: dict[str, Any] = {}
    first_position = 0
    try:
        if "pass" in parameters:
            rehearsal = signed_tokens.check(study, parameters["pass"])
            identity, first_position = (
                Identity(rehearsal.kind, Participant.ANONYMOUS, message.browser_key),
                rehearsal.first_position,
            )
        else:
            if too_many_from(request):
                raise Refused("busy")
            identity = signed_tokens.ticket_holder(study, message.ticket) or identify(
                study,
                parameters,
                typed_id=message.typed_id.strip(),
                browser_key=message.browser_key,
                site=site_url(request),
            )
            if "prolific_token" in parameters:
                reply["ticket"] = signed_tokens.ticket(study, identity)
        participant, planned = enrol(
            study=study,
            identity=identity,
            browser_key=message.browser_key,
            consented=message.consented or first_position > 1,
            utc_offset_minutes=message.utc_offset_minutes,
            first_position=first_position,
        )
    except Refused as refusal:
        return reply | describe_refusal(study, refusal.reason)
    return reply | describe_session(participant, planned)


@endpoint("POST", messages.Leaving)
def leave(request: HttpRequest, message: messages.Leaving, link_key: str) -> dict[str, Any]:
    """For someone who goes before enrolling. Only a count is kept."""
    study = linked_study(link_key)
    if message.count and study.state == Study.State.OPEN and not too_many_from(request):
        monitoring.count_departure(study, message.outcome)
    return describe_departure(study, Outcome(message.outcome))


@endpoint("PUT", messages.Answer)
def answer(request: HttpRequest, message: messages.Answer, number: int) -> dict[str, Any]:
    stored = answering.record_answer(
        trial=_trial(request, number),
        answer=message.answer,
        response_ms=message.response_ms,
        viewing=msgspec.to_builtins(message.viewing) or {},
    )
    return {"stored": stored}


@endpoint("GET", messages.Nothing)
def image(request: HttpRequest, message: messages.Nothing, number: int, position: int) -> HttpResponse:
    trial = _trial(request, number)
    if position >= TYPES[trial.block.kind].image_count(trial):
        raise Http404
    # No name, date or ETag goes with the image: each could tell an original from its revisions.
    content = tagged_as_srgb(TYPES[trial.block.kind].image(trial, position))
    return HttpResponse(content, "image/jpeg", headers={"Cache-Control": "no-store"})


@endpoint("POST", messages.IncidentReport)
def incident(request: HttpRequest, message: messages.IncidentReport) -> dict[str, Any]:
    monitoring.note_incident(_participant(request), kind=message.kind, trial_number=message.trial_number)
    return {}


@endpoint("POST", messages.Nothing)
def screen(request: HttpRequest, message: messages.Nothing) -> dict[str, Any]:
    return {"passed": answering.screen(_participant(request)).state != Participant.State.SCREENED_OUT}


@endpoint("POST", messages.Nothing)
def finish(request: HttpRequest, message: messages.Nothing) -> dict[str, Any]:
    return describe_exit(answering.finish(_participant(request)))


@endpoint("POST", messages.Withdrawal)
def withdraw(request: HttpRequest, message: messages.Withdrawal) -> dict[str, Any]:
    participant = next(iter(_holders_of(_token(request))), None)
    # Anyone who guesses a platform ID gets its token, so erasing takes the first browser's secret too.
    if participant and not constant_time_compare(message.browser_key, participant.browser_key):
        return {"erased": False}
    if participant:
        erasure.erase(participant, by="the participant")
    return {"erased": True}


def _token(request: HttpRequest) -> str:
    return request.META.get("HTTP_AUTHORIZATION", "").removeprefix("Bearer ")


def _participant(request: HttpRequest) -> Participant:
    if not (found := _holders_of(_token(request))):
        raise Http404
    return found[0]


@Prepared
def _holders_of(token: str) -> Participants:
    return Participant.objects.filter(token=token).exclude(study__state=Study.DELETED)


def _trial(request: HttpRequest, number: int) -> Trial:
    if number > MAX_TRIAL_NUMBER or not (trial := answering.find_trial(_token(request), number)):
        raise Http404
    return trial


def _json(content: Any, status: int = 200) -> HttpResponse:
    # Rendered Markdown is a subclass of str, which msgspec leaves to the hook.
    return HttpResponse(msgspec.json.encode(content, enc_hook=str.__str__), "application/json", status=status)


@require_safe
@never_cache
def study_page(request: HttpRequest, link_key: str) -> HttpResponse:
    study = linked_study(link_key)
    return render(request, "participant/study.html", {"study": study, "setup": describe_page(study)})
