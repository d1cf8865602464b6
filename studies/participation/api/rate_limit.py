"""A limit on how fast one network address can enrol. It is counted in memory, so no address is stored."""

import time
from collections import Counter

from django.conf import settings
from django.http import HttpRequest

_minute = 0
_requests: Counter[int] = Counter()


def too_many_from(request: HttpRequest) -> bool:
    global _minute
    if (now := int(time.monotonic() // 60)) != _minute:
        _minute = now
        _requests.clear()
    address = hash(client_address(request))
    _requests[address] += 1
    return _requests[address] > settings.COGSITE_ARRIVALS_PER_MINUTE


def client_address(request: HttpRequest) -> str:
    # The proxy appends the address that it saw. Anything before that is the client's own claim.
    forwarded = request.META.get("HTTP_X_FORWARDED_FOR", "") if settings.COGSITE_PUBLIC_URL else ""
    return forwarded.rpartition(",")[2].strip() or request.META.get("REMOTE_ADDR", "")
