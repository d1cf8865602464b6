"""Whether the installation can take answers and do its jobs: for monitors, and for the admin."""

import logging
import shutil
from collections.abc import Callable

from django.conf import settings
from django.core.files.storage import default_storage
from django.http import HttpRequest, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from cogsite.jobs import presence
from cogsite.jobs.queues import GENERAL, REVISION
from cogsite.models import Installation

logger = logging.getLogger(__name__)

LOW_DISK_BYTES = 200 * 2**20
# Participants can go on without the other parts.
VITAL = ("database", "files")
ABSENCES = {
    GENERAL: "No worker is running for the general queue, so uploads, simulations and reports wait. "
    "Whoever runs this site can start one with “cogsite worker”.",
    REVISION: "No worker is running for the revision queue, so revision runs wait. "
    "Whoever runs this site can start one with “cogsite worker”.",
    presence.SWEEPER: "The sweeper is not running, so interrupted jobs and idle participants’ places "
    "are not taken up again. Whoever runs this site can start it with “cogsite sweeper”.",
}
LOW_DISK = "The server’s disk is nearly full. Once it is full, no answer can be stored."


def notices() -> list[str]:
    return [ABSENCES[role] for role in presence.absent()] + ([] if _disk_has_room() else [LOW_DISK])


@require_safe
@never_cache
def health(request: HttpRequest) -> JsonResponse:
    checks = {"database": _passes(_database_answers), "broker": _passes(_broker_answers)}
    checks["disk"] = _passes(_disk_has_room)
    if checks["database"]:
        checks["files"] = _passes(_files_are_there)
        absent = presence.absent()
        checks |= {role: role not in absent for role in presence.ROLES}
    up = all(checks.get(name) for name in VITAL)
    status = "down" if not up else "ok" if all(checks.values()) else "degraded"
    return JsonResponse({"status": status, "checks": checks}, status=200 if up else 503)


def _passes(check: Callable[[], bool]) -> bool:
    try:
        return check()
    except Exception as error:
        logger.warning("The health check %s failed: %s", check.__name__.lstrip("_"), error)
        return False


def _database_answers() -> bool:
    return Installation.objects.exists()


def _files_are_there() -> bool:
    return default_storage.exists(Installation.objects.get().marker)


def _broker_answers() -> bool:
    # Importing Celery takes longer than most commands do.
    from cogsite.jobs import broker

    broker.waiting_messages(GENERAL)
    return True


def _disk_has_room() -> bool:
    return shutil.disk_usage(settings.COGSITE_HOME).free > LOW_DISK_BYTES
