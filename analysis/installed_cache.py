"""This installation's feature cache, which keeps nothing of an image that has been deleted."""

from pathlib import Path

from django.conf import settings
from django.db import transaction

from studies.models import Collection, Stimulus


def cache_file() -> Path:
    return settings.COGSITE_HOME / "cache" / "features.sqlite3"


def forget_features(instance: Collection, **_: object) -> None:
    """For a collection that is about to be deleted, be it directly or along with its project."""
    digests = set(instance.stimuli.values_list("content_hash", flat=True))

    def forget() -> None:
        # NumPy would slow down every command's start.
        from analysis.features.cache import FeatureCache

        still_held = Stimulus.objects.values_list("content_hash", flat=True).iterator()
        FeatureCache(cache_file()).forget(digests.difference(still_held))

    if digests and cache_file().exists():
        # A damaged cache is logged: by then the deletion has happened.
        transaction.on_commit(forget, robust=True)
