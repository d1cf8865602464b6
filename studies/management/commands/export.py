from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand
from django.db import OperationalError, ProgrammingError

from cogsite.errors import InputError
from studies.exports.answers import Selection
from studies.exports.bundle import write_folder
from studies.models import Study


class Command(BaseCommand):
    help = "Write a study's answers, participants and codebook as CSV."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study", help="the study's short name, shown on its page")
        parser.add_argument("--out", type=Path, required=True, metavar="DIR")
        parser.add_argument("--simulated", action="store_true", help="simulated participants, not real ones")
        parser.add_argument(
            "--excel", action="store_true", help="add the mark that Excel needs to read UTF-8"
        )
        parser.add_argument("--with-ids", action="store_true", help="include participants' platform IDs")

    def handle(self, *args: Any, **options: Any) -> None:
        selection = Selection(find_study(options["study"]), options["simulated"], options["with_ids"])
        for path in write_folder(selection, options["out"], excel=options["excel"]):
            self.stdout.write(str(path))
        if not selection.participants().exists():
            hint = "" if selection.simulated else " Add --simulated for the simulated ones."
            self.stderr.write(f"This study has no {selection.kind} participants.{hint}")


def find_study(slug: str) -> Study:
    try:
        return Study.objects.get(slug=slug)
    except Study.DoesNotExist:
        known = ", ".join(Study.objects.values_list("slug", flat=True)[:20]) or "none"
        raise InputError(f"There is no study called “{slug}”. The newest studies are: {known}.") from None
    except (OperationalError, ProgrammingError) as error:
        raise InputError(
            f"Found no up-to-date database ({error}). The data folder is {settings.COGSITE_HOME}. "
            "Check COGSITE_HOME and DATABASE_URL, or run `cogsite migrate` after an upgrade."
        ) from None
