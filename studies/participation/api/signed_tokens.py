"""Signed tokens for previews and simulated participants, and tickets for those whose link was verified."""

import secrets
from dataclasses import astuple, dataclass, field
from datetime import timedelta

from django.core import signing

from studies.models import Study
from studies.recruitment.base import Identity, Refused

LIFETIME = timedelta(days=7)


@dataclass(frozen=True)
class RehearsalToken:
    kind: str
    first_position: int = 0
    # Each token starts afresh, so that one browser can preview any number of times.
    nonce: str = field(default_factory=lambda: secrets.token_hex(4))


def sign(study: Study, rehearsal: RehearsalToken) -> str:
    return signing.dumps(astuple(rehearsal), salt=study.link_key)


def check(study: Study, signed: str) -> RehearsalToken:
    try:
        return RehearsalToken(*signing.loads(signed, salt=study.link_key, max_age=LIFETIME))
    except signing.BadSignature:
        raise Refused("bad_link") from None


def ticket(study: Study, identity: Identity) -> str:
    """A platform's signed link can expire while someone reads the consent form, or before they reload."""
    return signing.dumps(astuple(identity), salt=f"ticket:{study.link_key}")


def ticket_holder(study: Study, signed: str) -> Identity | None:
    try:
        return Identity(*signing.loads(signed, salt=f"ticket:{study.link_key}", max_age=LIFETIME))
    except signing.BadSignature:
        return None
