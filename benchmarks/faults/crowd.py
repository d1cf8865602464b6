"""Participants for the fault harness. They retry as the study's page does, and note what was acknowledged."""

import random
import secrets
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import httpx

PEOPLE = 8
THINKING_SECONDS = 0.2
PATIENCE_SECONDS = 240
REPEATED_SHARE = 0.1

# From a participant's token and a trial's number to the answer and its response time.
Answers = dict[tuple[str, int], tuple[dict[str, Any], float]]


class Crowd:
    def __init__(self, url: str, link_key: str) -> None:
        self.url = url
        self.link_key = link_key
        self.acknowledged: Answers = {}
        self.tokens: list[str] = []
        self.retried: Counter[str] = Counter()
        self._leaving = threading.Event()
        self._pool = ThreadPoolExecutor(PEOPLE)

    def __enter__(self) -> "Crowd":
        self._people = [self._pool.submit(self._keep_coming, random.Random(seed)) for seed in range(PEOPLE)]
        return self

    def __exit__(self, *_: object) -> None:
        self._leaving.set()
        for person in self._people:
            person.result()

    def _keep_coming(self, rng: random.Random) -> None:
        with httpx.Client(base_url=f"{self.url}/api/participant/", timeout=40, trust_env=False) as client:
            while not self._leaving.is_set():
                self._take_part(client, rng)

    def _take_part(self, client: httpx.Client, rng: random.Random) -> None:
        enrolment = {"browser_key": secrets.token_hex(16), "consented": True}
        session = self._persist(client, "POST", f"studies/{self.link_key}/enrol", enrolment).json()
        self.tokens.append(session["token"])
        client.headers["Authorization"] = f"Bearer {session['token']}"
        for trial in session["trials"]:
            path, count = f"trials/{trial['number']}", trial["images"]
            if count:
                self._persist(client, "GET", f"{path}/images/0")
            time.sleep(THINKING_SECONDS)
            answer = {"order": rng.sample(range(count), count)} if count else {}
            response_ms = rng.randrange(1000, 9000)
            self._persist(client, "PUT", f"{path}/answer", {"answer": answer, "response_ms": response_ms})
            self.acknowledged[session["token"], trial["number"]] = answer, response_ms
            if rng.random() < REPEATED_SHARE:
                # With another time, so that it would show if it were stored.
                self._persist(client, "PUT", f"{path}/answer", {"answer": answer, "response_ms": 1})
        self._persist(client, "POST", "finish", {})

    def _persist(self, client: httpx.Client, method: str, path: str, body: Any = None) -> httpx.Response:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            try:
                reply = client.request(method, path, json=body)
            except httpx.TransportError:
                self.retried["no reply"] += 1
            else:
                if reply.status_code < 500:
                    # The page would drop an answer that got a 400 or a 404, so no fault may cause one.
                    return reply.raise_for_status()
                self.retried["server error"] += 1
            time.sleep(0.3)
        raise TimeoutError(f"{method} {path} did not succeed within {PATIENCE_SECONDS} s")
