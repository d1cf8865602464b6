from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand

from cogsite.accounts.changes import reset_superuser
from cogsite.demo import project
from cogsite.errors import InputError
from cogsite.server import supervisor


class Command(BaseCommand):
    help = "Start everything, with a sample project."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        supervisor.add_address_options(parser)
        supervisor.add_device_options(parser)
        parser.add_argument(
            "--batch", action="store_true", help="run to the end with simulated participants, then exit"
        )
        parser.add_argument(
            "--out", type=Path, metavar="DIR", help="where --batch writes exports and reports"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        if options["batch"] != bool(options["out"]):
            raise InputError("--batch and --out DIR go together.")
        if options["batch"]:
            self.run_batch(options["out"], options["devices"])
        else:
            self.serve(supervisor.Address(options["host"], options["port"]), options["devices"])

    def run_batch(self, out: Path, devices: list[str]) -> None:
        out.mkdir(parents=True, exist_ok=True)
        supervisor.migrate()
        with supervisor.supervising(None, devices) as running:
            project.run_to_the_end(out, running.tick)
        self.stdout.write(f"The exports and reports are in {out}. All their answers are simulated.")

    def serve(self, address: supervisor.Address, devices: list[str]) -> None:
        address.check()
        supervisor.migrate()
        with supervisor.supervising(address, devices) as running:
            user, password = reset_superuser("demo")
            first, *others = waiting = project.set_up()
            self.stdout.write(
                "cogsite is running. Ctrl-C stops it.\n\n"
                f"  Admin:        {address.url}/admin/\n"
                f"  Username:     {user.username}\n"
                f"  Password:     {password}\n"
                f"  Participant:  {address.url}{first.entry_path}\n"
                + "".join(f"  Also:         {address.url}{each.entry_path}  ({each})\n" for each in others)
                + f"  Data:         {settings.COGSITE_HOME}\n\n"
                "The admin shows the triples arriving. The ranking study opens by itself when all are there."
            )
            self.stdout.flush()
            while True:
                waiting = [study for study in waiting if not project.open_when_ready(study)]
                running.tick()
