"""1,000 participants at once, who load images and answer every 8 s: `python -m benchmarks.site.crowd`."""

import random
import statistics
import time
from concurrent.futures import ThreadPoolExecutor

from benchmarks.site import installation
from benchmarks.site.visitors import Browser, take_part

# isort: split
from cogsite.demo import project
from cogsite.jobs.queues import cancel
from revision.runs import start_run
from studies.models import Response, Study

PARTICIPANTS = 1000
THINK_SECONDS = 8
ARRIVAL_SECONDS = 16
SECONDS = 50


def run(server: installation.Server, study: Study, label: str) -> None:
    end, stored = time.monotonic() + SECONDS, Response.objects.count()

    def think() -> bool:
        time.sleep(random.uniform(0.75, 1.25) * THINK_SECONDS)
        return time.monotonic() < end

    def visit(browser: Browser) -> int:
        time.sleep(random.uniform(0, ARRIVAL_SECONDS))
        return take_part(browser, study.link_key, think=think)

    browsers = [Browser(server.port) for _ in range(PARTICIPANTS)]
    with ThreadPoolExecutor(PARTICIPANTS) as pool:
        visits = [pool.submit(visit, browser) for browser in browsers]
    failures = sum(visit.exception() is not None for visit in visits)
    acknowledged = sum(visit.result() for visit in visits if not visit.exception())
    seconds = [each for browser in browsers for each in browser.seconds]
    cuts = statistics.quantiles(seconds, n=100)
    print(
        f"{label}: {len(seconds):,} requests, {failures} failed; {acknowledged:,} answers acknowledged, "
        f"{Response.objects.count() - stored:,} stored; "
        f"median {1000 * cuts[49]:.0f} ms, p95 {1000 * cuts[94]:.0f} ms, p99 {1000 * cuts[98]:.0f} ms"
    )
    for browser in browsers:
        browser.connection.close()


def main() -> None:
    study = installation.make_study(120)
    with installation.serving() as server:
        run(server, study, "Alone")
        photographs = project.add_photographs(study.project)
        revisions = [start_run(source=photographs, seed=seed).output for seed in range(10)]
        run(server, study, "With a revision running")
        print(f"Triples made meanwhile: {sum(each.sets.count() for each in revisions)}")
        for each in revisions:
            cancel(each.jobs)


if __name__ == "__main__":
    main()
