"""Make the requests that a participant's browser makes."""

import json
import random
import secrets
import time
from collections.abc import Callable
from http.client import HTTPConnection
from typing import Any

Call = Callable[[str, str, bytes | None, dict[str, str]], bytes]

VIEWING = {
    "focus_losses": 0,
    "input": "mouse",
    "viewport_width": 1440,
    "viewport_height": 810,
    "pixel_ratio": 2,
    "image_width": 464,
    "image_height": 309,
}


def take_part(call: Call, link_key: str, *, think: Callable[[], bool] | None = None) -> int:
    """Returns the answers acknowledged. With `think`, images load too, and it returns whether to go on."""
    headers = {"Content-Type": "application/json"}

    def send(method: str, path: str, body: dict[str, Any]) -> Any:
        return json.loads(call(method, f"/api/participant/{path}", json.dumps(body).encode(), headers))

    call("GET", f"/s/{link_key}/", None, {})
    enrolment = {"browser_key": secrets.token_hex(16), "parameters": {}, "utc_offset_minutes": 60}
    send("POST", f"studies/{link_key}/enrol", enrolment)
    session = send("POST", f"studies/{link_key}/enrol", enrolment | {"consented": True})
    headers["Authorization"] = f"Bearer {session['token']}"
    for answered, trial in enumerate(session["trials"]):
        if think:
            for position in range(trial["images"]):
                call("GET", f"/api/participant/trials/{trial['number']}/images/{position}", None, headers)
            if not think():
                return answered
        answer = {"answer": {"order": random.sample(range(3), 3)}, "response_ms": random.uniform(2000, 6000)}
        send("PUT", f"trials/{trial['number']}/answer", answer | {"viewing": VIEWING})
    send("POST", "finish", {})
    return len(session["trials"])


class Browser:
    """One connection to a server on this machine. Keeps each request's seconds, and raises on any failure."""

    def __init__(self, port: int, timeout: float = 60) -> None:
        self.connection = HTTPConnection("127.0.0.1", port, timeout=timeout)
        self.seconds: list[float] = []

    def __call__(self, method: str, path: str, body: bytes | None, headers: dict[str, str]) -> bytes:
        started = time.perf_counter()
        self.connection.request(method, path, body, headers)
        reply = self.connection.getresponse()
        content = reply.read()
        self.seconds.append(time.perf_counter() - started)
        if reply.status != 200:
            raise OSError(f"{method} {path}: {reply.status}")
        return content
