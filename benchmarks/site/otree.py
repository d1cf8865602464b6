"""The same study on oTree, in its fastest design, through the load driver in a folder of peers."""

import importlib
import os
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

APP = "rank_live"
PARTICIPANTS = 384
COPIES = 10


def measure(peers: Path) -> tuple[float, int, float]:
    """Its best milliseconds of CPU per answer over several runs, and a tenfold export's rows and seconds."""
    sys.path.insert(0, str(peers))
    driver = importlib.import_module("bench_otree")
    with tempfile.TemporaryDirectory() as work:
        venv = Path(os.environ.get("OTREE_VENV", Path(work) / "venv"))
        if not (venv / "bin/otree").exists():
            subprocess.run([sys.executable, "-m", "venv", venv], check=True)
            subprocess.run([venv / "bin/pip", "install", "-q", f"otree=={driver.VERSION}"], check=True)
        study = driver.Study(venv, work, APP)
        try:
            study.create(PARTICIPANTS)
            waiting, costs = [f"{number:024x}" for number in range(PARTICIPANTS)], []
            while waiting:
                run = driver.Run(study.server, 15).go(study.rank_live, waiting)
                costs.append(run.report(driver.index(study.export()))["cpu_ms_per_answer"])
                waiting = [label for label in waiting if label not in run.finished]
            study.server.kill()
            _multiply(study.dir / "db.sqlite3")
            study.start()
            return min(costs), len(study.export()), study.export_s
        finally:
            study.server.kill()


def _multiply(database: Path) -> None:
    with closing(sqlite3.connect(database)) as connection, connection:
        answers = connection.execute(f"SELECT MAX(id) FROM {APP}_answer").fetchone()[0]
        steps = {"player": {"id": PARTICIPANTS}, "answer": {"id": answers, "player_id": PARTICIPANTS}}
        for table, step in steps.items():
            columns = [row[1] for row in connection.execute(f"PRAGMA table_info({APP}_{table})")]
            for copy in range(1, COPIES):
                values = ", ".join(
                    f"{name} + {copy * step[name]}" if name in step else name for name in columns
                )
                connection.execute(
                    f"INSERT INTO {APP}_{table} SELECT {values} FROM {APP}_{table} WHERE id <= {step['id']}"
                )
