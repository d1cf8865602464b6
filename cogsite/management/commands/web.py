import resource
import socket
import sys
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand
from django.db import connection
from granian.constants import HTTPModes, Interfaces, PyRuntimes
from granian.http import HTTP1Settings
from granian.log import LogLevels
from granian.net import SocketSpec
from granian.server.mp import MPServer

from cogsite.server import startup, supervisor
from cogsite.server.processes import end_with_supervisor

PROCESSES = 2
CONNECTIONS = 4096


class Server(MPServer):
    def _init_shared_socket(self) -> None:
        """Granian has no time limit for a client that stops reading, so Linux is given one."""
        super()._init_shared_socket()
        if sys.platform == "linux":
            # One socket for all processes, as on other systems. Its connections inherit the option.
            shared = SocketSpec(self.bind_addr, self.bind_port, self.backlog).build()
            self._ssp, self._shd = None, shared  # type: ignore[assignment]
            self._sso = socket.socket(fileno=shared.get_fd())
            # Twice the time, because buffers on the way hide a slow reader's progress.
            limit_ms = 2000 * settings.COGSITE_STALL_SECONDS
            self._sso.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, limit_ms)


class Command(BaseCommand):
    help = "Run the web server alone."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        supervisor.add_address_options(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        if not end_with_supervisor():
            supervisor.Address(options["host"], options["port"]).check()
            startup.check_installation()
            connection.close()
        _allow_open_files(CONNECTIONS + 2 * settings.DATA_UPLOAD_MAX_NUMBER_FILES)
        Server(
            "cogsite.server.front:Front",
            factory=True,
            address=options["host"],
            port=options["port"],
            interface=Interfaces.RSGI,
            py_runtime=PyRuntimes.threading,
            # It only passes requests on to the front's threads.
            blocking_threads=1,
            # While Granian waits to learn a client's version of HTTP, no time limit applies.
            http=HTTPModes.http1,
            http1_settings=HTTP1Settings(header_read_timeout=1000 * settings.COGSITE_STALL_SECONDS),
            workers=PROCESSES,
            backpressure=CONNECTIONS,
            websockets=False,
            respawn_failed_workers=True,
            log_level=LogLevels.error,
        ).serve()


def _allow_open_files(wanted: int) -> None:
    """Each connection, and each file of an upload, is an open file. The usual limit is 1,024 or less."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    possible = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, possible), hard))
