"""Time every page, form, API route and command at the papers' size and at ten times that.

    python -m benchmarks.pages [PATTERN] [--keep DIR] [--scales 1 10]

Each request's and job's longest hold on SQLite's write lock is timed too.
It prints the slowest first, and exits with the names of those that miss a target or that nothing times.
"""

import argparse
import re
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from benchmarks import sites

# isort: split
from django.conf import settings
from django.core.management import call_command
from django.test import Client

import cogsite.wsgi  # noqa: F401  (to have what a web process has when it starts)
from benchmarks import pages_commands
from benchmarks.pages_admin import admin_requests
from benchmarks.pages_api import api_requests, participant_requests
from benchmarks.pages_downloads import time_downloads, time_plain_reading
from benchmarks.pages_locks import LOCK_LIMIT_S, JobFailed, jobs_after, longest_lock_s
from benchmarks.pages_routes import routes
from benchmarks.pages_rows import Rows
from benchmarks.pages_snapshot import Snapshot
from benchmarks.pages_timing import Request, Timing, WrongReply, send
from cogsite import startup
from cogsite.api.tokens import issue_token
from cogsite.jobs.models import Job
from cogsite.jobs.sweeper import sweep

PAGE_LIMIT_S, HELP_LIMIT_S = 0.3, 1
DOWNLOAD_MEMORY_LIMIT_BYTES = 100e6
REPEATS = 3
# Routes that no request times, by "METHOD route", each with its reason.
UNTIMED: dict[str, str] = {}
# These are timed, and only their locks are held to a limit.
SLOW_BY_NATURE = {
    "POST /admin/password_change/": "hashes two passwords, which is slow on purpose",
    "GET /admin/analysis/dataset/<pk>/table.xlsx": "writes a whole workbook before it can send any",
    "POST /admin/studies/project/<pk>/import/": "receives and stores all the study's images",
    "POST /api/v1/projects/<pk>/imports": "receives and stores all the study's images",
}


@dataclass
class Results:
    # By name, and then for each scale.
    requests: dict[str, list[list[Timing]]] = field(default_factory=dict)
    commands: dict[str, list[float]] = field(default_factory=dict)
    job_locks: dict[str, dict[int, float]] = field(default_factory=dict)
    downloads: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)


def measure(scale: int, folder: Path, wanted: re.Pattern[str], results: Results) -> None:
    built = Snapshot(folder / str(scale))
    if not built.database.exists():
        command = [sys.executable, "-m", "benchmarks.pages_project", str(scale), built.database.parent]
        subprocess.run(command, check=True)
    built.restore()
    # A kept project may be from an earlier commit.
    call_command("migrate", verbosity=0)
    startup.adopt()
    rows, client = Rows(built.inputs), Client(headers={"host": "localhost"})
    client.force_login(rows.owner)
    session, token = client.cookies[settings.SESSION_COOKIE_NAME].value, issue_token(rows.owner, "Benchmark")
    requests = [*admin_requests(rows), *api_requests(rows, token), *participant_requests(rows)]
    with tempfile.TemporaryDirectory() as scratch:
        ready = Snapshot(Path(scratch))
        ready.save()
        queuing = {}
        for request in requests:
            if not wanted.search(request.name):
                continue
            timings = []
            try:
                for _ in range(REPEATS):
                    client.cookies[settings.SESSION_COOKIE_NAME] = session
                    with ready.restoring():
                        timings.append(send(client, request))
                        # The API's requests queue the same jobs as the admin's.
                        if Job.objects.filter(state=Job.State.QUEUED).exists() and "/v1/" not in request.url:
                            queuing[request.name] = request
                results.requests.setdefault(request.name, []).append(timings)
            except WrongReply as error:
                results.failures.append(f"{request.name} at {scale}x: {error}")
        client.cookies[settings.SESSION_COOKIE_NAME] = session
        # Only now, as jobs import what a web process does not.
        for request in queuing.values():
            with ready.restoring():
                time_jobs(scale, client, request, results)
        if wanted.search("sweeper"):
            with ready.restoring():
                longest_lock_s()
                sweep()
                results.job_locks.setdefault("the sweeper", {})[scale] = longest_lock_s()
        if wanted.search("cogsite serve"):
            serve(scale, rows, f"{settings.SESSION_COOKIE_NAME}={session}", results)
    # Last, as it imports the commands, which a web process does not.
    results.failures += untimed(requests)
    names = [name for name in pages_commands.ARGUMENTS if wanted.search(f"cogsite {name}")]
    for name, seconds, complaint in pages_commands.time_commands(names, built.inputs):
        if complaint:
            results.failures.append(f"cogsite {name} at {scale}x: {complaint}")
            continue
        results.commands.setdefault(name, []).append(seconds)
        if name == "--help" and seconds > HELP_LIMIT_S:
            results.failures.append(f"cogsite --help takes {seconds:.1f} s")


def time_jobs(scale: int, client: Client, request: Request, results: Results) -> None:
    try:
        for kind, seconds in jobs_after(partial(send, client, request)):
            results.job_locks.setdefault(f"{kind}, after {request.name}", {})[scale] = seconds
    except (JobFailed, WrongReply) as error:
        results.failures.append(f"{request.name} at {scale}x: {error}")


def serve(scale: int, rows: Rows, cookie: str, results: Results) -> None:
    with sites.serving() as server:
        results.commands.setdefault("serve", []).append(server.start_seconds)
        for each in time_downloads(server, rows, cookie):
            results.downloads.append(
                f"{each.name}, {scale}x: {each.size_bytes / 1e6:,.1f} MB in {each.total_s:.2f} s, "
                f"the first byte after {1000 * each.first_byte_s:.0f} ms, "
                f"{each.memory_growth_bytes / 1e6:.0f} MB more memory"
            )
            if each.memory_growth_bytes > DOWNLOAD_MEMORY_LIMIT_BYTES:
                results.failures.append(f"{each.name} at {scale}x is held in memory")
    results.downloads.append(f"only reading the images to score, {scale}x: {time_plain_reading(rows):.2f} s")


def untimed(requests: list[Request]) -> list[str]:
    timed = {f"{request.method} {request.route}" for request in requests} | set(UNTIMED)
    reached = {name.partition(" ")[2] for name in timed}
    missing = [route for route, methods in routes() if not methods and route not in reached]
    missing += sorted({f"{method} {route}" for route, methods in routes() for method in methods} - timed)
    listed = pages_commands.ARGUMENTS.keys() | pages_commands.ELSEWHERE.keys()
    missing += [f"cogsite {name}" for name in pages_commands.commands() if name not in listed]
    return [f"{name} is neither timed nor listed with a reason" for name in missing]


def typical(timings: list[Timing], measure: str = "first_byte_s") -> float:
    return statistics.median(getattr(timing, measure) for timing in timings)


def report(scales: list[int], results: Results) -> None:
    """A request's first use counts too, since a researcher makes most of them once."""
    print(f"First use, then median ms to the first byte and queries at {scales} times the papers' size")
    for name, by_scale in sorted(results.requests.items(), key=lambda item: -max(map(typical, item[1]))):
        waits = [by_scale[0][0].first_byte_s, *map(typical, by_scale)]
        queries = [timings[-1].queries for timings in by_scale]
        line = "".join(f"{1000 * wait:7.0f}" for wait in waits) + "".join(f"{count:5}" for count in queries)
        totals = [typical(timings, "total_s") for timings in by_scale]
        streamed = f"; all of it in {' and '.join(f'{total:.2f}' for total in totals)} s"
        print(f"{line}  {name}{streamed * (totals[-1] > waits[-1] + 0.02)}")
        if max(waits) > PAGE_LIMIT_S and name not in SLOW_BY_NATURE:
            results.failures.append(f"{name} takes {1000 * max(waits):.0f} ms")
        if queries[-1] > queries[0]:
            results.failures.append(f"{name} goes from {queries[0]} queries to {queries[-1]}")
    report_locks(results)
    print("\nSeconds")
    for name, seconds in results.commands.items():
        print(f"{''.join(f'{each:7.2f}' for each in seconds)}  cogsite {name}")
    print("\nDownloads through cogsite serve", *results.downloads, sep="\n")


def report_locks(results: Results) -> None:
    locks = {name: list(by_scale.values()) for name, by_scale in results.job_locks.items()}
    for name, by_scale in results.requests.items():
        locks[name] = [typical(timings, "lock_s") for timings in by_scale]
    print("\nThe longest write lock in ms, of those that take it: a request's median, a job's one run")
    for name, held in sorted(locks.items(), key=lambda item: -max(item[1])):
        if any(held):
            print(f"{''.join(f'{1000 * each:7.0f}' for each in held)}  {name}")
        if max(held) > LOCK_LIMIT_S:
            results.failures.append(f"{name} holds the write lock for {1000 * max(held):.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("pattern", nargs="?", type=re.compile, default="", help="time only names that match")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the projects here for the next run")
    parser.add_argument("--scales", nargs="+", type=int, default=[1, 10], metavar="N")
    options, results = parser.parse_args(), Results()
    with tempfile.TemporaryDirectory() as scratch:
        for scale in options.scales:
            measure(scale, (options.keep or Path(scratch)).resolve(), options.pattern, results)
    report(options.scales, results)
    if results.failures:
        sys.exit("\n".join(["", "Failed:", *dict.fromkeys(results.failures)]))


if __name__ == "__main__":
    main()
