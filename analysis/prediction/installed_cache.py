"""This installation's feature cache, which keeps nothing of an image that has been deleted."""

from pathlib import Path

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet

from studies.models import Stimulus


def cache_file() -> Path:
    return settings.COGSITE_HOME / "cache" / "features.sqlite3"


def forget_features(rows: QuerySet[Stimulus], **_: object) -> None:
    """For images that are about to be deleted, along with their collection or project."""
    if not cache_file().exists():
        return
    digests = set(rows.values_list("content_hash", flat=True))

    def forget() -> None:
        # NumPy would slow down every command's start.
        from analysis.features.cache import FeatureCache

        still_held = Stimulus.objects.filter(content_hash__in=digests).values_list("content_hash", flat=True)
        FeatureCache(cache_file()).forget(digests.difference(still_held))

    if digests:
        # A damaged cache is logged: by then the deletion has happened.
        transaction.on_commit(forget, robust=True)
