"""Which parts of the installation are running. Each says so in the database."""

import logging
import threading
import time
from collections.abc import Sequence
from datetime import datetime, timedelta

from django.db import Error, connection
from django.db.models import QuerySet
from django.utils import timezone

from cogsite.jobs.models import Presence
from cogsite.jobs.queues import QUEUES

logger = logging.getLogger(__name__)

SWEEPER = "sweeper"
ROLES = (*QUEUES, SWEEPER)
WEB = "web"
# Not a part: its row says when the site last came back from an outage.
RECOVERY = "recovery"
BEAT_SECONDS = 5
ABSENT_AFTER = timedelta(seconds=30)
OUTAGE_AFTER = timedelta(seconds=3 * BEAT_SECONDS)


def mark(roles: Sequence[str]) -> None:
    if _silent().filter(role__in=roles).exists():
        roles = [RECOVERY, *roles]
    Presence.objects.bulk_create(
        [Presence(role=role, seen_at=timezone.now()) for role in roles],
        update_conflicts=True,
        unique_fields=["role"],
        update_fields=["seen_at"],
    )


def keep_marking(roles: Sequence[str]) -> None:
    """From a thread, so that a long job does not look like an absence."""

    def beat() -> None:
        while True:
            try:
                mark(roles)
            except Error as error:
                logger.warning("Cannot write to the database: %s", error)
                connection.close()
            time.sleep(BEAT_SECONDS)

    threading.Thread(target=beat, daemon=True).start()


def absent() -> list[str]:
    recent = Presence.objects.filter(seen_at__gt=timezone.now() - ABSENT_AFTER)
    present = set(recent.values_list("role", flat=True))
    return [role for role in ROLES if role not in present]


def up_since() -> datetime | None:
    """The end of the last outage, which is now while one lasts. None if there has been none."""
    if _silent().exists():
        return timezone.now()
    return Presence.objects.filter(role=RECOVERY).values_list("seen_at", flat=True).first()


def note_outage() -> None:
    """For a site that is down now, and has no record of when it last ran."""
    Presence.objects.update_or_create(role=SWEEPER, defaults={"seen_at": timezone.now() - ABSENT_AFTER})


def _silent() -> QuerySet[Presence]:
    return Presence.objects.filter(role__in=[WEB, SWEEPER], seen_at__lt=timezone.now() - OUTAGE_AFTER)
