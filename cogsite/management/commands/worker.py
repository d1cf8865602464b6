import os
import warnings
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand
from django.db import connection

from cogsite.jobs import presence
from cogsite.jobs.queues import QUEUES
from cogsite.server import startup
from cogsite.server.processes import end_with_supervisor
from revision.installation import add_device_option


class Command(BaseCommand):
    help = "Run one worker, which does one job at a time."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--queue", choices=QUEUES, help="take jobs from this queue only (default: both)")
        add_device_option(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        from celery.exceptions import SecurityWarning

        from cogsite.jobs import broker

        if not end_with_supervisor():
            startup.check_installation()
            if connection.vendor != "sqlite" and broker.is_sqlite():
                self.stderr.write(
                    "CELERY_BROKER_URL is not set, so this worker hears of jobs only from processes that "
                    f"share its folder {settings.COGSITE_HOME}."
                )
            broker.declare_queues()
        queues = [options["queue"]] if options["queue"] else list(QUEUES)
        presence.keep_marking(queues)
        # Participants are waiting on the web server; nobody times a job.
        os.nice(10)
        settings.COGSITE_DEVICE = options["device"]
        # Celery warns root users about pickled messages, and ours are plain numbers.
        warnings.filterwarnings("ignore", category=SecurityWarning)
        # Solo, because CUDA does not survive a fork.
        broker.app.Worker(
            queues=queues,
            pool="solo",
            concurrency=1,
            quiet=True,
            loglevel="WARNING",
            redirect_stdouts=False,
            without_mingle=True,
            without_gossip=True,
            without_heartbeat=True,
        ).start()
