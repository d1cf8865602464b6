"""Stands between the network and Django, so that no thread and no database connection waits for a client.

A body is received whole before Django runs, and each piece of a download is made only once the client has
room for it. It speaks RSGI, Granian's own interface, through callbacks.
"""

import io
import logging
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from typing import IO, Any, NoReturn

from django.conf import settings
from django.core.handlers.wsgi import WSGIRequest
from django.db import close_old_connections
from django.http import FileResponse, HttpResponseBase
from granian.rsgi import HTTPProtocol, Scope
from granian.rsgi.impl import SyncRSGIApp

# This sets Django up, which the imports below need.
from cogsite.wsgi import application as django

# isort: split
from cogsite.jobs import presence
from cogsite.server.lanes import Lane, Resume, pause, run
from studies.storage.files import CHUNK_BYTES

logger = logging.getLogger(__name__)

PARTICIPANTS_PATHS = ("/api/participant/", "/s/", settings.STATIC_URL)
MAX_QUEUED = 4096
# Anyone can make the server hold this much. A larger body goes to disk, and only if Django wants it.
SMALL_BODY_BYTES = 2**16
# An answer needs the interpreter back many times. By default a busy export keeps it for 5 ms each time.
SWITCH_SECONDS = 0.001


class BodyStopped(Exception):
    """The client has gone, or gone silent."""


class BodyWanted(BaseException):
    """Not an Exception, which Django would turn into an error page."""


class WithheldBody(io.BytesIO):
    def read(self, size: int | None = -1) -> NoReturn:
        raise BodyWanted

    readline = read


class Front:
    def __init__(self) -> None:
        sys.setswitchinterval(SWITCH_SECONDS)
        # Nobody queues behind another kind of work. Each of these threads keeps a database connection.
        self.participants, self.researchers, self.exports = Lane(threads=4), Lane(threads=4), Lane(threads=2)
        self.disk = Lane(threads=1)
        # The readers that wait for a client: since when, and how to end the wait.
        self.waiting: dict[Any, tuple[float, Callable[[], None]]] = {}
        threading.Thread(target=self._end_long_waits, daemon=True).start()
        presence.keep_marking([presence.WEB])
        # Granian's own method would end the exchange as soon as the application returns.
        SyncRSGIApp.on_request = lambda _, client, scope: run(self._serve(scope, client))  # type: ignore

    async def _serve(self, scope: Scope, client: HTTPProtocol) -> None:
        lane = self.participants if scope.path.startswith(PARTICIPANTS_PATHS) else self.researchers
        try:
            size = int(scope.headers.get("content-length", 0))
            if lane.queue.qsize() >= MAX_QUEUED:
                _hang_up(client, 503, "The server is too busy. Try again.")
            elif size <= SMALL_BODY_BYTES:
                await self._respond(scope, await self._receive(client, size, io.BytesIO()), client, lane)
            else:
                await self._serve_upload(scope, size, client, lane)
        except BodyStopped:
            _hang_up(client, 408, "The request stopped arriving.")
        except BaseException:
            logger.exception("Could not serve %s", scope.path)
        finally:
            client.close()

    async def _serve_upload(self, scope: Scope, size: int, client: HTTPProtocol, lane: Lane) -> None:
        # Django refuses a stranger, or too large a body, before it reads any. So it is first tried without.
        with suppress(BodyWanted):
            await self._respond(scope, WithheldBody(), client, lane)
            return
        with tempfile.TemporaryFile() as file:
            await self._respond(scope, await self._receive(client, size, file), client, lane)

    async def _respond(self, scope: Scope, body: IO[bytes], client: HTTPProtocol, lane: Lane) -> None:
        await _enter_django(lane)
        # Not through WSGI's entry, whose signals add to an answer's cost and assume that one thread does all.
        with closing(WSGIRequest(_environ(scope, body))) as request:
            response: Any = django.get_response(request)
        if not response.streaming:
            client.write_bytes(response.status_code, _headers(response), response.content)
            return
        if isinstance(response, FileResponse):
            # With Django's 4 KB, handing each piece to the server takes longer than sending it.
            response.block_size = CHUNK_BYTES
        else:
            lane = self.exports
            await _enter_django(lane)
        with closing(response):
            await _stream(response, client, lane)

    async def _receive(self, client: HTTPProtocol, size: int, body: IO[bytes]) -> IO[bytes]:
        reader = client.reader()
        while body.tell() < size:
            piece = await pause(partial(self._read, reader))
            del self.waiting[reader]
            if size > SMALL_BODY_BYTES:
                await self.disk.turn()
            if not piece:
                raise BodyStopped
            body.write(piece)
        body.seek(0)
        return body

    def _read(self, reader: Any, resume: Resume) -> None:
        """Resumes with the next piece, or with nothing."""

        def give_up() -> None:
            # Granian keeps the connection open for as long as a read is under way.
            cancel()
            resume()

        self.waiting[reader] = time.monotonic(), give_up
        cancel = reader.read(lambda piece, ended: resume(piece), resume)

    def _end_long_waits(self) -> None:
        while True:
            time.sleep(1)
            for since, give_up in self.waiting.copy().values():
                if time.monotonic() - since > settings.COGSITE_STALL_SECONDS:
                    give_up()


async def _enter_django(lane: Lane) -> None:
    await lane.turn()
    close_old_connections()


async def _stream(response: Any, client: HTTPProtocol, lane: Lane) -> None:
    writer = client.writer(response.status_code, _headers(response))
    try:
        for piece in response:
            taken = await pause(partial(_write, writer, piece))
            await _enter_django(lane)
            if not taken:
                break
    except BaseException:
        # Or the client would take the part for the whole.
        writer.abort()
        raise


def _write(writer: Any, piece: bytes, resume: Resume) -> None:
    """Resumes with whether the client is still there."""
    if writer.write_bytes(piece, partial(resume, True), partial(resume, False)) is None:
        resume(True)


def _environ(scope: Scope, body: IO[bytes]) -> dict[str, Any]:
    host, _, port = scope.server.rpartition(":")
    environ: dict[str, Any] = {
        "REQUEST_METHOD": scope.method,
        "PATH_INFO": scope.path.encode().decode("latin-1"),
        "QUERY_STRING": scope.query_string.encode().decode("latin-1"),
        "REMOTE_ADDR": scope.client.rpartition(":")[0].strip("[]"),
        "SERVER_NAME": host,
        "SERVER_PORT": port,
        "wsgi.url_scheme": scope.scheme,
        "wsgi.input": body,
    }
    for name, value in scope.headers.items():
        # X_Forwarded_For would pass for the header that the proxy sets.
        if "_" in name:
            continue
        key = name.upper().replace("-", "_")
        if key not in ("CONTENT_LENGTH", "CONTENT_TYPE"):
            key = f"HTTP_{key}"
        separator = ";" if name == "cookie" else ","
        environ[key] = environ[key] + separator + value if key in environ else value
    return environ


def _headers(response: HttpResponseBase) -> list[tuple[str, str]]:
    return [*response.items(), *(("Set-Cookie", each.OutputString()) for each in response.cookies.values())]


def _hang_up(client: HTTPProtocol, status: int, reason: str) -> None:
    client.write_str(status, [("Content-Type", "text/plain"), ("Connection", "close")], reason)
