import os
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import BaseCommand

from cogsite.accounts.changes import reset_superuser
from cogsite.server import supervisor


class Command(BaseCommand):
    help = "Bring the database up to date, then run the web server, the workers and the sweeper."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        supervisor.add_address_options(parser)
        supervisor.add_device_options(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        address = supervisor.Address(options["host"], options["port"])
        address.check()
        supervisor.migrate()
        os.environ.setdefault("COGSITE_LOG_LEVEL", "INFO")
        with supervisor.supervising(address, options["devices"]) as running:
            self.stdout.write(f"cogsite is running. Ctrl-C stops it.\n\n  Admin:     {address.url}/admin/")
            if not User.objects.exists():
                user, password = reset_superuser("admin")
                self.stdout.write(
                    f"  Username:  {user.username}\n  Password:  {password}  (shown only this once)"
                )
            self.stdout.write(f"  Data:      {settings.COGSITE_HOME}")
            self.stdout.flush()
            while True:
                running.tick()
