"""Server CPU per stored answer, as data grow, and exports: `python -m benchmarks.site.answers [PEERS]`.

PEERS is a folder with the same study on oTree and its load driver, `bench_otree.py`, which runs beside ours.
"""

import statistics
import sys
import tempfile
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.site import installation, otree
from benchmarks.site.visitors import Browser, take_part

# isort: split
from studies.blocks.ranking import RANKING
from studies.exports.answers import Selection
from studies.models import Study

PARTICIPANTS = 384
AT_ONCE = 32
ROUNDS = 5


def cpu_ms_per_answer(server: installation.Server, study: Study, participants: int = PARTICIPANTS) -> float:
    """Everything that the server does is counted: the page, enrolment, the answers and finishing."""
    stored, cpu = server.stored_answers(), server.cpu_seconds()
    with ThreadPoolExecutor(AT_ONCE) as pool:
        acknowledged = sum(
            pool.map(lambda _: take_part(Browser(server.port), study.link_key), range(participants))
        )
    cpu = server.cpu_seconds() - cpu
    assert server.stored_answers() - stored == acknowledged
    return 1000 * cpu / acknowledged


def typical_ms(*subjects: tuple[installation.Server, Study]) -> list[float]:
    """Medians, after a warm-up. The servers take turns, so that the machine's drift falls on all."""
    for server, study in subjects:
        cpu_ms_per_answer(server, study, AT_ONCE)
    runs = list(zip(*([cpu_ms_per_answer(*each) for each in subjects] for _ in range(ROUNDS)), strict=True))
    for own in runs:
        print("Runs:", ", ".join(f"{each:.2f}" for each in own))
    return [statistics.median(own) for own in runs]


def export_seconds(study: Study) -> tuple[int, float]:
    started = time.perf_counter()
    rows = sum(chunk.count(b"\n") for chunk in RANKING.table(Selection(study)).csv()) - 1
    return rows, time.perf_counter() - started


def export_peak_mb(study: Study) -> float:
    tracemalloc.start()
    export_seconds(study)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def main() -> None:
    small = installation.make_study(120)
    with tempfile.TemporaryDirectory() as home:
        installation.copy_installation(home)
        medium, large = installation.make_study(120), installation.make_study(10_000)
        installation.fill(medium, 3840)
        installation.fill(large, 50_000)
        with installation.serving(home) as new_server, installation.serving() as full_server:
            empty, full = typical_ms((new_server, small), (full_server, large))
    print(f"cogsite: {empty:.2f} ms of server CPU per stored answer")
    print(f"With 1,000,000 responses and 10,000 sets: {full:.2f} ms, {full / empty:.2f} times as much")
    if len(sys.argv) > 1:
        otree_ms, otree_rows, otree_seconds = otree.measure(Path(sys.argv[1]))
        print(f"oTree:   {otree_ms:.2f} ms, so cogsite takes {empty / otree_ms:.2f} of that")
        print(f"oTree's export of {otree_rows:,} rows: {otree_seconds:.2f} s")
    for study in (medium, large):
        rows, seconds = export_seconds(study)
        print(
            f"Export of {rows:,} rows: {seconds:.2f} s, with at most {export_peak_mb(study):.0f} MB allocated"
        )


if __name__ == "__main__":
    main()
