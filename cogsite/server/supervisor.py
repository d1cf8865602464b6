"""Run a whole installation: the web server, the workers and the sweeper."""

import signal
import socket
import sys
import time
from argparse import ArgumentParser
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from django.conf import settings

from cogsite.errors import InputError
from cogsite.jobs import presence
from cogsite.jobs.queues import GENERAL, REVISION
from cogsite.server import startup
from cogsite.server.processes import Child

TICK_SECONDS = 0.5
SWEEP_SECONDS = 2
START_SECONDS = 120


@dataclass(frozen=True)
class Address:
    host: str
    port: int

    @property
    def url(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return settings.COGSITE_PUBLIC_URL or f"http://{host}:{self.port}"

    def check(self) -> None:
        if self.host not in ("127.0.0.1", "::1") and not settings.COGSITE_PUBLIC_URL:
            raise InputError("To serve other machines, set COGSITE_PUBLIC_URL to the address that they use.")
        family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
        try:
            socket.create_server((self.host, self.port), family=family).close()
        except (OSError, OverflowError) as error:
            raise InputError(
                f"Cannot listen on port {self.port}: {error}. Choose another with --port."
            ) from None

    def answers(self) -> bool:
        try:
            socket.create_connection((self.host, self.port), timeout=1).close()
        except OSError:
            return False
        return True


def add_address_options(parser: ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="IP address to listen on (default: %(default)s)")
    parser.add_argument("--port", type=int, default=8000, help="(default: %(default)s)")


def add_device_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--devices",
        type=lambda text: text.split(","),
        default=["auto"],
        help="one revision worker for each, such as cuda:0,cuda:1 (default: the best one)",
    )


def migrate() -> None:
    startup.migrate()
    startup.check_installation()


class Supervisor:
    def __init__(self, children: list[Child]) -> None:
        self.children = children
        self._next_sweep = 0.0

    def tick(self) -> None:
        from cogsite.jobs.sweeper import sweep

        for child in self.children:
            child.keep_alive()
        if time.monotonic() >= self._next_sweep:
            sweep()
            self._next_sweep = time.monotonic() + SWEEP_SECONDS
        time.sleep(TICK_SECONDS)


@contextmanager
def supervising(address: Address | None, devices: Sequence[str]) -> Iterator[Supervisor]:
    """Start the workers, and with an address the web server too. Returns once that answers."""
    from cogsite.jobs import broker

    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with ExitStack() as stack:

        def start(*arguments: str) -> Child:
            child = Child(*arguments)
            stack.callback(child.stop)
            return child

        children = [start("web", "--host", address.host, "--port", str(address.port))] if address else []
        broker.declare_queues()
        presence.keep_marking([presence.SWEEPER])
        children.append(start("worker", "--queue", GENERAL))
        children += [start("worker", "--queue", REVISION, "--device", device) for device in devices]
        deadline = time.monotonic() + START_SECONDS
        while address and not address.answers():
            if children[0].process.poll() is not None or time.monotonic() > deadline:
                raise InputError("The web server did not start. Its messages are above.")
            time.sleep(0.05)
        yield Supervisor(children)
