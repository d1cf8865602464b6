"""Fusion on real ratings, where splitting a whole table gives a known answer.

    python -m benchmarks.fusion.real_data [--splits N] [--out DIR]

With --out, the first split's tables and reports are kept there.
"""

import argparse
import json
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.fusion.analyse import analyse_sem, fuse
from analysis.fusion.stats.missing.imputation import impute
from tests.analysis.fusion.real_ratings import (
    AADB_MODEL,
    AADB_MODELLED,
    FACES_MAPPING,
    aadb_halves,
    omi_halves,
    ratings,
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--splits", type=int, default=10)
    parser.add_argument("--out", type=Path)
    options = parser.parse_args()

    def run(name: str, files: dict[str, bytes]) -> dict:
        if options.out and not (options.out / name).exists():
            (options.out / name).mkdir(parents=True)
            for file, content in files.items():
                (options.out / name / file).write_bytes(content)
        return json.loads(files["summary.json"])

    whole = run("aadb_whole", analyse_sem(ratings("aadb"), model=AADB_MODEL, title="AADB"))
    print("aadb whole:", _fit(whole["fit"]), _paths(whole).round(3))
    cases = {
        "the model's 8 attributes": AADB_MODELLED,
        "all but the overall score": list(ratings("aadb").frame().columns.drop("score")),
        "all 12 attributes": None,
    }
    for columns, kept in cases.items():
        splits = [
            run("aadb_split", fuse(aadb_halves(seed, kept), model=AADB_MODEL, title="AADB in two halves"))
            for seed in range(options.splits)
        ]
        misses = np.array([np.abs(_paths(split) - _paths(whole)).max() for split in splits if split["fit"]])
        print(f"aadb split, {columns}: first {_fit(splits[0]['fit'])} {_paths(splits[0]).round(3)}")
        print(
            f"  {len(misses)} admissible, lowest CFI {min(s['fit']['cfi'] for s in splits if s['fit']):.3f}"
        )
        print(f"  largest path difference {misses.round(3)}: {(misses <= 0.08).sum()} within .08")

    truth, errors = ratings("omi").frame().corr(), []
    for seed in range(options.splits):
        table = pd.concat(half.frame() for half in omi_halves(seed))[truth.columns]
        found = impute(table.to_numpy(), count=20, rng=np.random.default_rng(0)).correlation
        errors.append(np.sqrt(np.mean((found - truth.to_numpy())[table.corr().isna()] ** 2)))
    print(
        f"omi never-observed RMSE: {np.round(errors, 3)}, overall {np.sqrt(np.mean(np.square(errors))):.3f}"
    )

    faces = [ratings("omi"), ratings("psa001")]
    for name, data_sets, mapping in (
        ("aadb_proposed", aadb_halves(0), []),
        ("omi_proposed", omi_halves(0), []),
        ("faces_by_name", faces, []),
        ("faces_mapped", faces, FACES_MAPPING),
    ):
        summary = run(name, fuse(data_sets, mapping=mapping, title=name.replace("_", " ")))
        print(
            f"\n{name}: {summary['status']}, {_fit(summary['fit'])}; held out {_fit(summary['held_out_fit'])}"
        )
        print(f"{len(summary['dropped'])} dropped, {len(summary['disagreements'])} disagreeing pairs")
        print(summary["model"], end="")


def _fit(fit: dict | None) -> str:
    return f"CFI {fit['cfi']:.3f}, RMSEA {fit['rmsea']:.3f}" if fit else "no fit"


def _paths(summary: dict) -> np.ndarray:
    return np.array([path["std_all"] for path in summary["paths"]])


if __name__ == "__main__":
    main()
