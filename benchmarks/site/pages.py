"""Time the heavy pages, submissions and downloads, and the write lock of each and of the jobs that it queues.

    python -m benchmarks.site.pages [--scale 10]

It fails for a wait over 300 ms or a lock over 250 ms. The tests count the queries of every route.
"""

import argparse
import gc
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from benchmarks.site.large_project import Rows, build

# isort: split
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.models import User
from django.test import Client
from django.urls import reverse

import cogsite.wsgi  # noqa: F401  (to have what a web process has when it starts)
from benchmarks.site.locks import LOCK_LIMIT_S, job_locks, longest_lock_s
from tests.support.builders import Visitor, admin_url
from tests.support.crawling import Page

WAIT_LIMIT_S = 0.3
REPEATS = 3

Send = Callable[[], Any]


def pages_and_downloads(rows: Rows) -> dict[str, str]:
    return {
        "The home page": reverse("admin:index"),
        "A project": admin_url(rows.project, "overview"),
        "A collection of sets": admin_url(rows.triples, "overview"),
        "A collection of single images": admin_url(rows.rated, "overview"),
        "A ranking study": admin_url(rows.ranking, "overview"),
        "A rating study": admin_url(rows.rating, "overview"),
        "A rehearsed draft": admin_url(rows.draft, "overview"),
        "The participants": reverse("admin:studies_participant_changelist"),
        "Payments": admin_url(rows.ranking, "payments"),
        "A study's report": admin_url(rows.report, "overview"),
        "A fused model": admin_url(rows.fused, "overview"),
        "Editing a model": admin_url(rows.fused, "edit_model"),
        "What deleting a project loses": admin_url(rows.project, "delete"),
        "Download the images to score": admin_url(rows.triples, "download"),
        "Download a study's archive": admin_url(rows.ranking, "archive"),
        "Download a study's tables": admin_url(rows.ranking, "export", "all.zip"),
        "Download a predictor": admin_url(rows.predictor, "all_files"),
    }


def submissions(client: Client, rows: Rows) -> Iterator[tuple[str, Send]]:
    """Each changes the project, so each is sent once, in this order. What prepares one is not timed."""

    def press(url: str) -> Send:
        return partial(client.post, url)

    def fill_in(url: str, **changes: Any) -> Send:
        form = [form for form in Page(url, client.get(url)).forms if form.url == url][-1]
        return partial(client.post, url, form.values | changes)

    visitor = Visitor(rows.ranking)
    yield "Enrolling", partial(visitor.open_link, consented=True)
    yield "Finishing", visitor.enrol().answer_all().finish
    yield "Making a report", press(admin_url(rows.ranking, "make_report"))
    yield "Erasing a participant", fill_in(admin_url(visitor.row, "erase"))
    yield "Rehearsing", fill_in(admin_url(rows.draft, "simulate"))
    yield "Fusing a survey back", press(admin_url(rows.rating, "fuse_back"))
    yield "Making a data set", press(admin_url(rows.rating, "make_dataset"))
    yield "Adding data", fill_in(f"{admin_url(rows.fused, 'add_data')}?data={rows.ratings.pk}", fit="")
    training = {"targets": "s0_0", "collection": rows.rated.pk}
    yield "Starting a predictor", fill_in(admin_url(rows.ratings, "train"), **training)
    yield "Deleting a study", fill_in(admin_url(rows.rating, "delete"))
    yield "Deleting a project", fill_in(admin_url(rows.project, "delete"))


def measure(send: Send) -> tuple[float, float, float]:
    """Seconds to the first byte, to the last, and of the longest write lock."""
    longest_lock_s()
    started = time.perf_counter()
    reply = send()
    chunks = iter(reply)
    first = next(chunks, b"")
    first_byte_s = time.perf_counter() - started
    for _ in chunks:
        pass
    total_s, request = time.perf_counter() - started, reply.wsgi_request
    # A refusal is quick, so timing it would flatter the page.
    wanted = 302 if request.method == "POST" and request.path.startswith("/admin/") else 200
    errors = [each for each in messages.get_messages(request) if each.level == messages.ERROR]
    if reply.status_code != wanted or errors or first.startswith(b'{"refused"'):
        sys.exit(f"{request.path} was refused with status {reply.status_code}: {errors}")
    return first_byte_s, total_s, longest_lock_s()


def report(name: str, first_byte_s: float | None, total_s: float | None, lock_s: float) -> bool:
    """Whether it keeps within the limits."""
    within = (first_byte_s or 0) <= WAIT_LIMIT_S and lock_s <= LOCK_LIMIT_S
    cells = ("" if each is None else f"{1000 * each:,.0f}" for each in (first_byte_s, total_s, lock_s))
    print("".join(f"{cell:>11}" for cell in cells), "", name + ": OVER THE LIMIT" * (not within), flush=True)
    return within


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--scale", type=int, default=1, help="a multiple of the papers' size")
    scale = parser.parse_args().scale
    settings.ALLOWED_HOSTS.append("testserver")
    owner, client, within = User.objects.create_user("researcher"), Client(), []
    rows = build(owner, scale)
    client.force_login(owner)
    # What the jobs have imported would slow every garbage collection, as it does in no web process.
    gc.freeze()

    print(f" First byte  Last byte Write lock  in ms, at {scale} times the papers' size")
    for name, url in pages_and_downloads(rows).items():
        timings = [measure(partial(client.get, url)) for _ in range(REPEATS)]
        within.append(report(name, *map(statistics.median, zip(*timings, strict=True))))
    for name, send in submissions(client, rows):
        within.append(report(name, *measure(send)))
        # Of several jobs of one kind, the longest.
        for kind, lock_s in dict(sorted(job_locks())).items():
            within.append(report(f"  its job {kind}", None, None, lock_s))
    sys.exit(not all(within))


if __name__ == "__main__":
    main()
