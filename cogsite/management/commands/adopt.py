from typing import Any

from django.core.management import BaseCommand

from cogsite.server import startup


class Command(BaseCommand):
    help = "Make this machine's secret key and file storage the ones that every process must have."
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> None:
        startup.adopt()
        self.stdout.write("Done. Give the other machines the same settings, then restart every process.")
