"""Breaks a running installation under load, then checks every answer and job: `python -m benchmarks.faults`.

Everything runs on the loopback address. It needs root, to mount a small disk that it can fill, and Chromium.
The stack `servers` also needs postgres, redis-server and SeaweedFS's weed.
"""

import argparse
import random
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx
from playwright.sync_api import expect, sync_playwright

from benchmarks.faults.crowd import Answers, Crowd
from benchmarks.faults.site import Site, SiteOnServers, inside
from tests.browser.conftest import QUIET
from tests.browser.steps import begin, rank
from tests.support.installed import Installation
from tests.support.servers import program, wait_for

STACKS = {"sqlite": Site, "servers": SiteOnServers}
QUEUES = ("general", "revision")
KILLS = {"web": 25, "general": 17, "revision": 8}
OFFLINE_SECONDS = 60
ERRORS_ON_FULL_DISK = 50


class Harness:
    def __init__(self, site: Site) -> None:
        self.site = site
        self.installation = site.installation
        self.crowd = Crowd(self.installation.url, inside(self.installation, "set_up()"))
        # What went wrong, and how often. Every count has to be 0.
        self.wrong: Counter[str] = Counter()

    def run(self) -> None:
        faults = (self.kills, self.broker_restart, self.database_restart, self.full_disk, self.live_backup)
        with self.crowd:
            for fault in faults:
                self.recover()
                started, retried = time.monotonic(), self.crowd.retried.total()
                fault()
                self.recover()
                print(
                    f"  {fault.__name__}: over after {time.monotonic() - started:.0f} s, "
                    f"{self.crowd.retried.total() - retried} requests retried",
                    flush=True,
                )
        self.check_jobs()
        self.check_answers()
        self.offline_browser()

    def recover(self) -> None:
        """Wait until answers are stored again. Nothing is restarted here."""
        before = len(self.crowd.acknowledged)
        wait_for(lambda: len(self.crowd.acknowledged) > before + 10)
        assert not self.site.stopped(), f"These stopped by themselves: {self.site.stopped()}"

    def kills(self) -> None:
        with ThreadPoolExecutor() as pool:
            list(pool.map(self._kill_repeatedly, KILLS))

    def _kill_repeatedly(self, role: str) -> None:
        rng = random.Random(role)
        for _ in range(KILLS[role]):
            if role == "web":
                before = len(self.crowd.acknowledged)
                wait_for(lambda before=before: len(self.crowd.acknowledged) > before)
                time.sleep(rng.uniform(0, 1))
            else:
                self._wait_for_a_claim(role)
                time.sleep(rng.uniform(0, 0.2))
            self.site.kill(role)
            self.site.start(role)

    def _wait_for_a_claim(self, queue: str) -> None:
        def claims() -> int:
            return self.site.query(f"SELECT SUM(attempt) FROM jobs_job WHERE queue = '{queue}'")[0][0] or 0

        def claimed() -> bool:
            if not self._count_jobs(f"queue = '{queue}' AND state = 'queued'") and claims() == before:
                self._queue_work(queue)
            return claims() > before

        before = claims()
        wait_for(claimed)

    def broker_restart(self) -> None:
        with self.site.broker_down():
            for queue in QUEUES:
                self._queue_work(queue)
        self._wait_for_jobs()

    def database_restart(self) -> None:
        self._queue_work("revision")
        self._wait_for_a_claim("general")
        self.site.restart_database()
        self.recover()
        self._wait_for_jobs()

    def full_disk(self) -> None:
        self._queue_work("revision")
        self._wait_for_a_claim("general")
        enough = self.crowd.retried["server error"] + ERRORS_ON_FULL_DISK
        with self.site.disk_full():
            # A database first uses up the room that it has in its own files.
            wait_for(lambda: self.crowd.retried["server error"] >= enough)
        self.recover()
        self._wait_for_jobs()

    def live_backup(self) -> None:
        before = dict(self.crowd.acknowledged)
        backup = self.installation.folder / "backup.zip"
        self.installation.output("backup", backup)
        copy = Installation(self.installation.folder / "restored", servers=[])
        copy.output("restore", backup)
        self.wrong["answers missing from the live backup"] = _unlike(before, _stored(copy))

    def check_jobs(self) -> None:
        reasons = inside(self.installation, "retry_failed()")
        self._wait_for_jobs()
        self.wrong["jobs that failed without a reason"] = reasons.count("")
        self.wrong.update(inside(self.installation, "faults_in_results()"))
        print(
            f"  {self._count_jobs('TRUE')} jobs, {self._count_jobs('attempt > 1')} of them taken up again; "
            f"{len(reasons)} failed and were retried"
        )
        for reason, count in Counter(reason[:70] for reason in reasons).items():
            print(f"    {count} x {reason}")
        with suppress(AssertionError):
            wait_for(lambda: self._health() == "ok", 30)
        self.wrong["health checks that are not ok at the end"] = self._health() != "ok"

    def check_answers(self) -> None:
        acknowledged, tokens = self.crowd.acknowledged, self.crowd.tokens
        ((responses,),) = self.site.query("SELECT COUNT(*) FROM studies_response")
        ((people,),) = self.site.query("SELECT COUNT(*) FROM studies_participant")
        log = (self.installation.folder / "log").read_text()
        self.wrong["acknowledged answers lost or changed"] = _unlike(acknowledged, _stored(self.installation))
        self.wrong["answers doubled"] = max(responses - len(acknowledged), 0)
        self.wrong["participants lost or doubled"] = abs(people - len(tokens))
        self.wrong["tokens in the log"] = sum(token in log for token in tokens)
        print(f"  {len(acknowledged):,} answers acknowledged to {len(tokens)} participants")

    def offline_browser(self) -> None:
        before = _stored(self.installation).keys()
        orders: list[list[int]] = []
        with sync_playwright() as playwright:
            page = playwright.chromium.launch(executable_path=program("chromium"), args=QUIET).new_page()
            expect.set_options(timeout=60_000)
            begin(page, f"{self.installation.url}/s/{self.crowd.link_key}/")
            expect(page.locator(".task")).to_be_visible()
            total = int(page.locator("#count").inner_text().split()[-1])

            def answer() -> None:
                expect(page.locator("#count")).to_have_text(f"{len(orders) + 1} of {total}")
                orders.append(random.sample(range(3), 3))
                rank(page, *orders[-1][:2])

            page.wait_for_load_state("networkidle")
            page.context.set_offline(True)
            answer()
            answer()
            page.wait_for_timeout(OFFLINE_SECONDS * 1000)
            expect(page.get_by_text("No connection")).to_be_visible()
            page.context.set_offline(False)
            while len(orders) < total:
                answer()
            expect(page.locator("#code")).to_be_visible()
        new = sorted(item for item in _stored(self.installation).items() if item[0] not in before)
        stored = [answer["order"] for _, (answer, _) in new if answer]
        self.wrong["offline browsers whose answers differ"] = stored != orders
        print(
            f"  offline_browser: {total} answers, 2 of them given at the start of {OFFLINE_SECONDS} s offline"
        )

    def _queue_work(self, queue: str) -> None:
        inside(self.installation, f"queue_work({queue!r})")

    def _count_jobs(self, condition: str) -> int:
        return self.site.query(f"SELECT COUNT(*) FROM jobs_job WHERE {condition}")[0][0]

    def _wait_for_jobs(self) -> None:
        wait_for(lambda: time.sleep(0.5) or not self._count_jobs("state IN ('queued', 'running')"), 300)

    def _health(self) -> str:
        return httpx.get(f"{self.installation.url}/health", timeout=30, trust_env=False).json()["status"]


def _stored(installation: Installation) -> Answers:
    rows = inside(installation, "stored_answers()")
    return {(token, number): (answer, response_ms) for token, number, answer, response_ms in rows}


def _unlike(expected: Answers, stored: Answers) -> int:
    return sum(stored.get(key) != value for key, value in expected.items())


def survives(name: str, log: Path | None) -> bool:
    print(name, flush=True)
    with tempfile.TemporaryDirectory(prefix="cogsite-faults-") as scratch, ExitStack() as stack:
        folder = Path(scratch)
        # PostgreSQL runs as another user, who has to get through to the small disk.
        folder.chmod(0o711)
        if log:
            (folder / "log").symlink_to(log.resolve())
        harness = Harness(STACKS[name](folder, stack))
        harness.run()
    for what, count in harness.wrong.items():
        print(f"  {count:d} {what}")
    return not any(harness.wrong.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stack", choices=STACKS, help="(default: both)")
    parser.add_argument("--log", type=Path, metavar="FILE", help="keep what cogsite's processes print")
    options = parser.parse_args()
    passed = [survives(name, options.log) for name in ([options.stack] if options.stack else STACKS)]
    print("Passed" if all(passed) else "FAILED")
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
