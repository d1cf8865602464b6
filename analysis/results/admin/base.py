"""What the pages of reports and of data sets share."""

from typing import Any, TypeVar

from django.contrib.admin.views.main import ChangeList
from django.db import transaction
from django.http import HttpRequest

from analysis.results.locking import lock_owners
from analysis.results.sources import Result, Standings
from studies.admin.base import ProjectScopedAdmin

R = TypeVar("R", bound=Result)


class ResultAdmin(ProjectScopedAdmin[R]):
    def get_changelist_instance(self, request: HttpRequest) -> ChangeList:
        listing, standings = super().get_changelist_instance(request), Standings()
        for row in listing.result_list:
            row.standing = standings.of(row)
        return listing

    def state(self, row: Any) -> str:
        return "Out of date" if row.standing.changed else ""

    @transaction.atomic
    def delete_model(self, request: HttpRequest, obj: R) -> None:
        lock_owners(obj.project_id, obj.study_id)
        super().delete_model(request, obj)
