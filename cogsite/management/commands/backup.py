from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand

from cogsite.backups.writing import write_backup
from cogsite.errors import InputError


class Command(BaseCommand):
    help = "Write the whole installation to one file: database, images and secret key. Studies can stay open."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE", help="a zip that does not exist yet")

    def handle(self, *args: Any, **options: Any) -> None:
        manifest = write_backup(options["file"])
        self.stdout.write(f"Wrote {manifest.contents} to {options['file']}.")
        if missing := manifest.missing_files:
            raise InputError(
                f"The backup can be restored, but the storage lacks {len(missing):,} of the files that the "
                f"database names, such as {missing[0]}. The backup's manifest.json lists them."
            )
