"""Revise 60 OASIS photographs on both backbones, and score them for memorability and beauty.

    python -m benchmarks.revision.scores [--out DIR]

Needs resmem. Steps that are finished in DIR are not repeated.
"""

import argparse
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import ttest_1samp

from benchmarks.data import DATA

ROOT = Path(__file__).resolve().parents[2]

PHOTOGRAPHS, SEED = 60, 0
BACKBONES = ("resnet18", "vgg16")
CONDITIONS = ("cog_plus", "cog_minus", "aesthetic", "control")


def cogsite(*arguments: object) -> None:
    subprocess.run([sys.executable, ROOT / "manage.py", *map(str, arguments)], check=True, stdout=sys.stderr)


def held_out_themes(oasis: pd.DataFrame) -> list[str]:
    """Whole themes in a seeded order, passing over any that would exceed the number of photographs."""
    sizes = oasis["theme"].value_counts()
    themes: list[str] = []
    for theme in np.random.default_rng(SEED).permutation(sorted(sizes.index)):
        if sizes[[*themes, theme]].sum() <= PHOTOGRAPHS:
            themes.append(theme)
    return themes


def train(rated: pd.DataFrame, out: Path) -> Path:
    folder, table = out / "beauty", out / "training.csv"
    if not (folder / "summary.json").exists():
        rated[["file", "theme", "beauty"]].to_csv(table, index=False)
        options = ["--images", DATA, "--target", "beauty", "--group", "theme", "--seed", SEED]
        cogsite("predictor", "train", table, *options, "--out", folder)
    return folder


def revise(photographs: list[Path], backbone: str, folder: Path) -> None:
    def is_done(photograph: Path) -> bool:
        return all((folder / photograph.stem / f"{name}.png").exists() for name in CONDITIONS)

    if missing := [photograph for photograph in photographs if not is_done(photograph)]:
        options = ["--backbone", backbone, "--variants", ",".join(CONDITIONS), "--seed", SEED]
        cogsite("revise", *missing, *options, "--out", folder)


def print_tables(results: dict[str, Path], held_out: pd.DataFrame) -> None:
    means, differences, scores = (
        pd.concat(pd.read_csv(out / f"{name}.csv").assign(backbone=key) for key, out in results.items())
        for name in ("means", "differences", "scores")
    )
    means = means.set_index(["measure", "backbone", "condition"]).sort_index()
    grid = scores.pivot_table("score", ["measure", "backbone", "set"], "condition")
    for measure, rows in differences.groupby("measure", sort=False):
        originals = grid.loc[measure, BACKBONES[0]]["original"]
        first = means.loc[measure, BACKBONES[0], "original"]
        print(
            f"\n{measure}: the originals' mean is {first['mean']:.3f}, and {first['share_positive']:.0%} "
            f"are above {first['threshold']:.3f}."
        )
        if measure in held_out:
            agreement = originals.corr(held_out[measure], method="spearman")
            print(f"Spearman with people's ratings of the originals: {agreement:.2f}")
        print("\n| Backbone | Condition | Mean | Positive | Minus | Difference | Improved | p | By theme |")
        print("|---" * 9 + "|")
        shown = rows.query("other == 'original' or (condition == 'cog_plus' and other != 'aesthetic')")
        for row in shown.itertuples():
            own, mean = grid.loc[measure, row.backbone], means.loc[measure, row.backbone, row.condition]
            by_theme = (own[row.condition] - own[row.other]).groupby(held_out["theme"]).mean()
            cells = [
                row.backbone,
                f"`{row.condition}`",
                f"{mean['mean']:.3f}",
                f"{mean['share_positive']:.0%}",
                f"`{row.other}`",
                f"{row.difference:+.3f} [{row.ci_low:+.3f}, {row.ci_high:+.3f}]",
                f"{row.share_improved:.0%}",
                *(
                    "<.001" if p < 0.001 else f"{p:.3f}"
                    for p in (row.p_holm, ttest_1samp(by_theme, 0).pvalue)
                ),
            ]
            print(f"| {' | '.join(cells)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("build/scoring"))
    out = parser.parse_args().out
    if not DATA.is_dir():
        print("Skipped: no test data. Set COGSITE_TEST_DATA.")
        return
    out.mkdir(parents=True, exist_ok=True)
    oasis = pd.read_csv(DATA / "ratings" / "oasis.csv").dropna(subset="file")
    oasis.index = pd.Index([Path(file).stem for file in oasis["file"]])
    is_held_out = oasis["theme"].isin(held_out_themes(oasis))
    held_out, predictor = oasis[is_held_out], train(oasis[~is_held_out], out)
    results = {backbone: out / f"{backbone}-scores" for backbone in BACKBONES}
    for backbone, folder in results.items():
        revise([DATA / file for file in held_out["file"]], backbone, out / backbone)
        if not (folder / "summary.json").exists():
            models = ["--scorer", "resmem", "--predictor", predictor]
            cogsite("analyse", "revisions", out / backbone, *models, "--out", folder)
    print(f"{len(held_out)} photographs of {held_out['theme'].nunique()} themes.")
    print(f"The beauty predictor learnt from the {(~is_held_out).sum()} photographs of the other themes.")
    print_tables(results, held_out)


if __name__ == "__main__":
    main()
