"""Participants' waits beside stalled connections and slow transfers: `python -m benchmarks.site.stalls`."""

import random
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import cycle, islice

from benchmarks.site import installation
from benchmarks.site.visitors import Browser, take_part
from tests.support import stalling

# isort: split
from cogsite.accounts.changes import reset_superuser
from cogsite.api.tokens import issue_token
from studies.models import Study
from studies.storage import files

STALLED = 200
TRANSFERS = 12
SECONDS = 20
PARTICIPANTS = 8
THINK_SECONDS = 0.3
FILE_BYTES = 64 * 2**20


def report(label: str, server: installation.Server, study: Study) -> None:
    end = time.monotonic() + SECONDS
    waits: dict[str, list[float]] = {"answers": [], "images": [], "the rest": []}

    def think() -> bool:
        time.sleep(THINK_SECONDS)
        return time.monotonic() < end

    def visit(browser: Browser) -> None:
        def call(method: str, path: str, body: bytes | None, headers: dict[str, str]) -> bytes:
            content = browser(method, path, body, headers)
            kind = "answers" if method == "PUT" else "images" if "/images/" in path else "the rest"
            waits[kind].append(1000 * browser.seconds[-1])
            return content

        while think():
            take_part(call, study.link_key, think=think)

    with ThreadPoolExecutor(PARTICIPANTS) as pool:
        list(pool.map(visit, [Browser(server.port) for _ in range(PARTICIPANTS)]))
    print(f"{label}:")
    for kind, own in waits.items():
        print(f"  {kind}: {len(own):,}, median {statistics.median(own):.0f} ms, longest {max(own):.0f} ms")


def main() -> None:
    study, large = installation.make_study(120), installation.make_study(120)
    installation.fill(large, 3840)
    token = issue_token(reset_superuser("admin")[0], "benchmark")
    content, collection = random.randbytes(FILE_BYTES), installation.make_sets(study.project, 1)
    with files.storing(study.project_id) as store:
        collection.stimuli.update(source=store(content, ".png"))
    upload_path = f"/api/v1/collections/{study.project.collections.create(name='New').pk}/uploads"
    download_path = f"/api/v1/images/{collection.stimuli.latest('pk').pk}/file?rendition=source"

    with installation.serving() as server, ExitStack() as stack, ThreadPoolExecutor(TRANSFERS) as pool:

        def upload() -> bool:
            return stalling.upload_slowly(server.port, upload_path, token, content[: 2**23], SECONDS) == 202

        def download() -> bool:
            pieces = stalling.download_slowly(server.port, download_path, token, FILE_BYTES, SECONDS)
            return sum(map(len, pieces)) == FILE_BYTES

        def fetch(path: str) -> bytes:
            return Browser(server.port, timeout=600)("GET", path, None, {"Authorization": f"Bearer {token}"})

        report("Alone", server, study)
        started = time.perf_counter()
        fetched = sum(len(fetch(download_path)) for _ in range(16))
        print(f"Downloads at full speed: {fetched / (time.perf_counter() - started) / 1e6:.0f} MB/s")

        memory, started = server.memory_bytes(), time.monotonic()
        ways = islice(cycle(stalling.beginnings(token, upload_path, download_path).values()), STALLED)
        stalled = {n: stack.enter_context(stalling.connect(server.port, sent)) for n, sent in enumerate(ways)}
        transfers = [pool.submit(each) for each in islice(cycle([upload, download]), TRANSFERS)]
        report(f"With {STALLED} stalled connections and {TRANSFERS} slow transfers", server, study)
        print(f"  memory grew by {(server.memory_bytes() - memory) / 1e6:.0f} MB")
        print(f"  {sum(each.result() for each in transfers)} transfers completed")
        while (held := stalling.still_held(server.port, stalled)) and time.monotonic() < started + 120:
            time.sleep(1)
        print(f"  {STALLED - len(held)} stalled ones dropped within {time.monotonic() - started:.0f} s")

        exports = pool.map(fetch, [f"/api/v1/studies/{large.pk}/exports/responses.csv"] * TRANSFERS)
        report(f"With {TRANSFERS} exports of 76,800 rows started at once", server, study)
        list(exports)


if __name__ == "__main__":
    main()
