"""An admin form acts once, however often a double click, a reload or Back sends it.

Django masks the CSRF token afresh for each page, so the token and the values together tell a repeat from a
second use. The first request claims them with a row. A repeat waits for that request and gets its redirect.
A form that comes back, or leads to an error message, has not acted and can be sent again.
"""

import hashlib
import json
import secrets
import time
from collections.abc import Callable
from datetime import timedelta
from functools import wraps
from typing import Any

from django.contrib import messages
from django.contrib.messages.storage.base import Message
from django.contrib.messages.storage.cookie import MessageDecoder, MessageEncoder
from django.db import IntegrityError, transaction
from django.db.models import Q
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.shortcuts import render
from django.utils import timezone

from cogsite.models import Submission

KEPT_FOR = timedelta(days=7)
PATIENCE_SECONDS = 20
POLL_SECONDS = 0.05
SALT_BYTES = 16
REPEATED = "That form was sent more than once, and acted only the first time."

View = Callable[..., HttpResponseBase]


def acting_once(view: View) -> View:
    @wraps(view)
    def once(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if not (token := request.POST.get("csrfmiddlewaretoken")):
            return view(request, *args, **kwargs)
        fingerprint = _fingerprint(request)
        claim = Submission(key=_digest(fingerprint), page=_digest(token.encode()))
        deadline = time.monotonic() + PATIENCE_SECONDS
        while earlier := _earlier_than(claim):
            if earlier.sealed_outcome:
                return _repeat(request, _unseal(earlier.sealed_outcome, fingerprint))
            # Its process may have died, before or after acting. Only the user can find out which.
            if time.monotonic() > deadline:
                return render(request, "still_acting.html", status=409)
            time.sleep(POLL_SECONDS)

        already_waiting = len(_messages_of(request))
        try:
            response = view(request, *args, **kwargs)
        except Exception:
            claim.delete()
            raise
        redirects = response.has_header("Location")
        said = _messages_of(request)[already_waiting:] if redirects else []
        if redirects and all(message.level < messages.ERROR for message in said):
            cookies = [cookie.OutputString() for cookie in response.cookies.values()]
            outcome = {"location": response["Location"], "messages": said, "cookies": cookies}
            _record(claim, _seal(outcome, fingerprint))
        else:
            claim.delete()
        return response

    return once


def _fingerprint(request: HttpRequest) -> bytes:
    whole = hashlib.sha256(repr((request.get_full_path(), sorted(request.POST.lists()))).encode())
    for field, files in request.FILES.lists():
        for file in files:
            whole.update(repr((field, file.name, file.size)).encode())
            for chunk in file.chunks():
                whole.update(chunk)
            file.seek(0)
    return whole.digest()


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _earlier_than(claim: Submission) -> Submission | None:
    """The same submission from another request. If there is none, this claim now stands."""
    while not (earlier := Submission.objects.filter(pk=claim.pk).first()):
        try:
            with transaction.atomic():
                claim.save(force_insert=True)
        except IntegrityError:
            continue
        return None
    return earlier


@transaction.atomic
def _record(claim: Submission, sealed_outcome: str) -> None:
    # Someone who goes Back to change a value, and then Back to change it back, means the last one too.
    superseded = Q(page=claim.page) & ~Q(sealed_outcome="")
    Submission.objects.filter(superseded | Q(received_at__lt=timezone.now() - KEPT_FOR)).delete()
    Submission.objects.filter(pk=claim.pk).update(sealed_outcome=sealed_outcome)


def _repeat(request: HttpRequest, outcome: dict[str, Any]) -> HttpResponse:
    # A browser that sends again has usually dropped the first reply, and its cookies with it.
    waiting = _messages_of(request)
    for message in [*outcome["messages"], Message(messages.INFO, REPEATED)]:
        if message not in waiting:
            messages.add_message(request, message.level, message.message, message.extra_tags)
    response = HttpResponseRedirect(outcome["location"])
    for cookie in outcome["cookies"]:
        response.cookies.load(cookie)
    return response


def _messages_of(request: HttpRequest) -> list[Message]:
    """Those that the next page will show, and still will."""
    storage: Any = messages.get_messages(request)
    waiting = list(storage)
    storage.used = False
    return waiting


def _seal(outcome: dict[str, Any], fingerprint: bytes) -> str:
    """An outcome can hold a new API token or name a participant, so only the same form can open it."""
    salt = secrets.token_bytes(SALT_BYTES)
    return (salt + _masked(json.dumps(outcome, cls=MessageEncoder).encode(), fingerprint + salt)).hex()


def _unseal(sealed: str, fingerprint: bytes) -> dict[str, Any]:
    stored = bytes.fromhex(sealed)
    opened = _masked(stored[SALT_BYTES:], fingerprint + stored[:SALT_BYTES])
    return json.loads(opened, cls=MessageDecoder)


def _masked(content: bytes, key: bytes) -> bytes:
    return bytes(a ^ b for a, b in zip(content, hashlib.shake_256(key).digest(len(content)), strict=True))
