"""Child processes that are restarted when they die, and that never outlive their supervisor."""

import logging
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress

logger = logging.getLogger(__name__)

SUPERVISED = "COGSITE_SUPERVISED"
RESTART_PAUSE_SECONDS = 2


class Child:
    def __init__(self, *arguments: str) -> None:
        self.arguments = arguments
        self._start()

    def keep_alive(self) -> None:
        if self.process.poll() is not None and time.monotonic() > self._started + RESTART_PAUSE_SECONDS:
            logger.warning("Restarting `cogsite %s`, which stopped", " ".join(self.arguments))
            self.stop()
            self._start()

    def stop(self) -> None:
        # Answers are committed before they are acknowledged and jobs are leased, so a kill loses nothing.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.communicate()

    def _start(self) -> None:
        self._started = time.monotonic()
        self.process = subprocess.Popen(
            # -P keeps a `studies` or `analysis` folder in the working directory from being imported.
            [sys.executable, "-P", "-m", "cogsite", *self.arguments],
            stdin=subprocess.PIPE,
            # Unless asked for, a line for each job would break up the progress bars of a demo.
            env={"COGSITE_LOG_LEVEL": "WARNING", **os.environ, SUPERVISED: "1"},
            start_new_session=True,
        )


def end_with_supervisor() -> bool:
    """In a child: however the supervisor ends, its end of our standard input closes.

    Returns whether there is a supervisor.
    """

    def watch() -> None:
        os.read(0, 1)
        os.killpg(0, signal.SIGKILL)

    if supervised := bool(os.environ.pop(SUPERVISED, None)):
        threading.Thread(target=watch, daemon=True).start()
    return supervised
