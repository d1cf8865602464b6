"""A form's optional table that names images, such as scores or features."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from analysis.inputs.readings import GivenTable
from studies.admin.table_field import PostedTable
from studies.models import Project
from studies.stimuli.names import Matches
from studies.tables import Account, Refusal


@contextmanager
def given_table(
    posted: PostedTable | None, project: Project, shown: dict[str, Any]
) -> Iterator[GivenTable | None]:
    """If the form comes back, it has the table's rows, and `shown` has the matches of its names."""
    if posted is None:
        yield None
        return

    def when_read(account: Account, matches: Matches) -> None:
        shown.update(matches.shown())
        # A slip in another field must not cost the upload.
        posted.hold(project, account)
        posted.preview(project, account)

    try:
        yield GivenTable(posted.name, posted.data, posted.declared, when_read)
    except Refusal:
        with posted.reading(project):
            raise
    posted.release()
