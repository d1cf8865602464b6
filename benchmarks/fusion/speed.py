"""Time fusion at the paper's size, from files to report, and the imputation chain against R's norm.

    python -m benchmarks.fusion.speed [--rscript PATH]

The comparison needs an Rscript that has the norm package (conda-forge: r-norm).
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from timeit import timeit

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from analysis.fusion.stats.missing.augmentation import Chain
from analysis.fusion.stats.missing.imputation import RIDGE_SHARE
from analysis.fusion.stats.missing.normal import standardise
from benchmarks.fusion.coverage import random_fusion

REPEATS, ITERATIONS = 3, 2000
# The ridge prior in norm's terms. The table arrives standardised.
NORM = """
suppressMessages(library(norm))
x <- as.matrix(read.csv(commandArgs(TRUE)[1])); nu <- 0.01 * nrow(x)
s <- prelim.norm(x); prior <- list(0, nu, rep(0, ncol(x)), nu * diag(ncol(x)))
theta <- em.norm(s, showits = FALSE, prior = prior); rngseed(1)
cat(min(replicate(3, system.time(da.norm(s, theta, prior = prior, steps = 300))[["elapsed"]])) / 300)
"""


def fastest(tasks: Mapping[str, Callable[[], object]]) -> dict[str, float]:
    """The best seconds of each. They take turns, so that a busy spell does not fall on one of them."""
    best = dict.fromkeys(tasks, np.inf)
    for _ in range(REPEATS):
        for name, task in tasks.items():
            best[name] = min(best[name], timeit(task, number=1))
    return best


def command(folder: Path, *, scale: int = 1, propose: bool = False, gaps: float = 0) -> Callable[[], object]:
    folder.mkdir()
    _, tables, text = random_fusion(0, scale)
    paths, rng = [folder / "a.csv", folder / "b.csv"], np.random.default_rng(0)
    for table, path in zip(tables, paths, strict=True):
        ratings = table.mask(rng.random(table.shape) < gaps).round(3)
        ratings.add_prefix(path.stem, axis="index").to_csv(path, index_label="image")
    (folder / "model.txt").write_text(text)
    arguments = [sys.executable, "-m", "cogsite", "analyse", "fuse", *paths, "--out", folder / "out"]
    arguments += [] if propose else ["--model", folder / "model.txt"]
    environment = os.environ | {"COGSITE_HOME": str(folder / "home")}
    return lambda: subprocess.run(arguments, check=True, capture_output=True, env=environment)


def stacked(scale: int) -> np.ndarray:
    return standardise(pd.concat(random_fusion(0, scale)[1]).to_numpy())[0]


def chain(values: np.ndarray) -> Callable[[], None]:
    """Its set-up, which does depend on the number of rows, is timed with it."""
    ridge = RIDGE_SHARE * len(values)
    return lambda: Chain(values, ridge=ridge, rng=np.random.default_rng(0)).advance(ITERATIONS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rscript", type=Path)
    rscript = parser.parse_args().rscript
    with tempfile.TemporaryDirectory() as name:
        folder, values = Path(name), stacked(1)
        with threadpool_limits(1):
            chains = fastest({"paper": chain(values), "tenfold": chain(stacked(10))})
        ours, growth = chains["paper"] / ITERATIONS, chains["tenfold"] / chains["paper"]
        print(f"Iteration at {values.shape}: {1e6 * ours:.0f} µs; ten times the rows: {growth:.2f}x")
        if rscript:
            pd.DataFrame(values).to_csv(folder / "x.csv", index=False)
            (folder / "norm.R").write_text(NORM)
            theirs = float(subprocess.check_output([rscript, folder / "norm.R", folder / "x.csv"]))
            print(f"R's norm: {1e6 * theirs:.0f} µs an iteration, {theirs / ours:.1f}x as long")
        cases = {
            "written model": {},
            "proposed model": {"propose": True},
            "2% of the ratings also missing": {"gaps": 0.02},
            "ten times the rows": {"scale": 10},
        }
        seconds = fastest({case: command(folder / case, **options) for case, options in cases.items()})
        for case, taken in seconds.items():
            print(f"Files to report, {case}: {taken:.1f} s ({taken / seconds['written model']:.2f}x)")


if __name__ == "__main__":
    main()
