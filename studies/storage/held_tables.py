"""Keep an uploaded table between a researcher's attempts at reading it, and no longer."""

from collections.abc import Mapping
from datetime import timedelta

import msgspec
from django.utils import timezone

from cogsite.jobs.queues import chore
from studies.models import HeldTable, Project
from studies.storage import files
from studies.tables import Account

KEPT_FOR = timedelta(hours=1)

Entries = Mapping[str, list[str]]


def hold(project: Project, *, name: str, data: bytes, entries: Entries, account: Account) -> HeldTable:
    with files.storing(project.pk) as store:
        return HeldTable.objects.create(
            project=project,
            name=name,
            file=store(data, ""),
            entries=entries,
            account=msgspec.to_builtins(account),
        )


def hold_longer(held: HeldTable, *, entries: Entries, account: Account) -> None:
    held.entries, held.account, held.used_at = entries, msgspec.to_builtins(account), timezone.now()
    # Not `save`, which would bring back a row that has just been released.
    HeldTable.objects.filter(pk=held.pk).update(entries=entries, account=held.account, used_at=held.used_at)


def find(key: str | None) -> HeldTable | None:
    return HeldTable.objects.filter(key=key).first() if key and key.isalnum() else None


def release(key: str | None) -> None:
    if held := find(key):
        held.delete()


@chore
def release_abandoned() -> None:
    abandoned = HeldTable.objects.filter(used_at__lt=timezone.now() - KEPT_FOR)
    if abandoned.exists():
        abandoned.delete()
