import time
from typing import Any

from django.core.management import BaseCommand

from cogsite.jobs import presence
from cogsite.server import startup
from cogsite.server.supervisor import SWEEP_SECONDS


class Command(BaseCommand):
    help = "Run the sweeper alone. It takes up interrupted jobs, lost messages and idle participants' places."
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> None:
        from cogsite.jobs.sweeper import sweep

        startup.check_installation()
        presence.keep_marking([presence.SWEEPER])
        while True:
            sweep()
            time.sleep(SWEEP_SECONDS)
