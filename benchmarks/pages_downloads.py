"""The large downloads through `cogsite serve`, which alone shows whether they really stream."""

import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path

from benchmarks import sites
from benchmarks.pages_rows import Rows

READ_BYTES = 2**20
# Long enough for a server that does not wait for its reader to fill its memory.
STALL_S = 1


@dataclass(frozen=True)
class Download:
    name: str
    first_byte_s: float
    total_s: float
    size_bytes: int
    memory_growth_bytes: int


def time_downloads(server: sites.Server, rows: Rows, cookie: str) -> Iterator[Download]:
    paths = {
        "images to score": f"studies/collection/{rows.triples.pk}/images.zip",
        "study archive": f"studies/study/{rows.ranking.pk}/archive.zip",
        "exports": f"studies/study/{rows.ranking.pk}/export/all.zip",
        "predictor": f"analysis/analysis/{rows.predictor.pk}/files/predictor.safetensors",
    }
    for name, path in paths.items():
        with closing(HTTPConnection("127.0.0.1", server.port)) as connection:
            before, started = server.memory_bytes(), time.perf_counter()
            connection.request("GET", f"/admin/{path}", headers={"Cookie": cookie})
            reply = connection.getresponse()
            assert reply.status == 200, (name, reply.status)
            size = len(reply.read(1))
            first_byte = time.perf_counter() - started
            while chunk := reply.read(READ_BYTES):
                size += len(chunk)
            total, after = time.perf_counter() - started, server.memory_bytes()
            connection.request("GET", f"/admin/{path}", headers={"Cookie": cookie})
            connection.getresponse().read(1)
            time.sleep(STALL_S)
            yield Download(name, first_byte, total, size, max(after, server.memory_bytes()) - before)


def time_plain_reading(rows: Rows) -> float:
    """Of the files in the images to score, which no download can beat."""
    started = time.perf_counter()
    for stimulus in rows.triples.stimuli.all():
        Path(stimulus.lossless.path).read_bytes()
    return time.perf_counter() - started
