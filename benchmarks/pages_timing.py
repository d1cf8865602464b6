"""Send one request as a browser or a script would, and measure the reply."""

import json
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from html.parser import HTMLParser
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from django.contrib import messages
from django.db import connection
from django.test import Client
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart
from django.urls import resolve

from benchmarks.pages_locks import longest_lock_s
from benchmarks.pages_routes import route_name

_INSERT = re.compile(r'INSERT INTO "\w+"')


@dataclass(frozen=True)
class Request:
    method: str
    url: str
    # A path stands for an uploaded file. The API gets these as JSON unless there is one.
    data: dict[str, Any] = field(default_factory=dict)
    status: int = 200
    # Tells apart the requests to one route.
    case: str = ""
    # Whether `data` goes on top of what the page's form holds.
    fills_form: bool = False
    # Brings about the state that the request needs. It is not timed.
    before: Callable[[], object] | None = None
    token: str = ""

    @property
    def route(self) -> str:
        return route_name(resolve(urlsplit(self.url).path).route)

    @property
    def name(self) -> str:
        return f"{self.method} {self.route}" + f" ({self.case})" * bool(self.case)


@dataclass(frozen=True)
class Timing:
    first_byte_s: float
    total_s: float
    size_bytes: int
    queries: int
    lock_s: float


class WrongReply(Exception):
    """A refusal is quick, so timing it would flatter the page."""


def send(client: Client, request: Request) -> Timing:
    if request.before:
        request.before()
    body, content_type = _body(client, request)
    headers = {"authorization": f"Bearer {request.token}"} if request.token else {}
    statements: list[str] = []

    def note(execute: Callable[..., Any], sql: str, *arguments: Any) -> Any:
        # The batches of one bulk insert count once: their number follows from SQLite's limit on variables.
        insert = _INSERT.match(sql)
        if not (insert and statements and statements[-1].startswith(insert[0]) and "), (" in statements[-1]):
            statements.append(sql)
        return execute(sql, *arguments)

    longest_lock_s()
    with connection.execute_wrapper(note):
        started = time.perf_counter()
        reply = client.generic(request.method, request.url, body, content_type, headers=headers)
        chunks = iter(reply.streaming_content if reply.streaming else [reply.content])
        size = len(next(chunks, b""))
        first_byte = time.perf_counter()
        size += sum(map(len, chunks))
        ended = time.perf_counter()
    errors = [str(each) for each in messages.get_messages(reply.wsgi_request) if each.level == messages.ERROR]
    client.cookies.pop("messages", None)
    if errors or reply.status_code != request.status or b'"refused"' in getattr(reply, "content", b"")[:20]:
        raise WrongReply(f"status {reply.status_code}: {errors or _complaints(reply.getvalue().decode())}")
    return Timing(first_byte - started, ended - started, size, len(statements), longest_lock_s())


def _body(client: Client, request: Request) -> tuple[bytes, str]:
    if request.method == "GET":
        return b"", ""
    data = request.data
    if request.url.startswith("/api/") and not any(isinstance(value, Path) for value in data.values()):
        return json.dumps(data).encode(), "application/json"
    if request.fills_form:
        form = _Form()
        form.feed(client.get(request.url).text)
        data = form.values | data
    opened = {name: value.open("rb") for name, value in data.items() if isinstance(value, Path)}
    body = encode_multipart(BOUNDARY, data | opened)
    for file in opened.values():
        file.close()
    return body, MULTIPART_CONTENT


def _complaints(text: str) -> object:
    return re.findall(r"(?:errorlist|notice bad)[^>]*>(?:<li>)?([^<]+)", text) or text[:200]


class _Form(HTMLParser):
    """The values that a page's fields hold when nobody touches them."""

    def __init__(self) -> None:
        super().__init__()
        self.values: dict[str, list[str]] = {}
        self._select = self._textarea = ""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: value or "" for name, value in attrs}
        name, kind = given.get("name", ""), given.get("type")
        if tag == "select":
            self._select = name
        elif tag == "textarea":
            self._textarea = name
        elif tag == "option" and ("selected" in given or self._select not in self.values):
            self.values[self._select] = [given["value"]]
        elif tag == "input" and kind in ("checkbox", "radio"):
            if "checked" in given:
                self.values.setdefault(name, []).append(given.get("value", "on"))
        elif tag == "input" and name and kind not in ("file", "submit"):
            self.values[name] = [given.get("value", "")]

    def handle_data(self, data: str) -> None:
        if self._textarea:
            self.values[self._textarea] = [data.removeprefix("\n")]

    def handle_endtag(self, tag: str) -> None:
        self._textarea = ""
