"""Error and interval coverage of pooled paths, over random seven-factor populations at the paper's size.

python -m benchmarks.fusion.coverage
"""

import argparse

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from analysis.fusion.stats.missing.imputation import impute
from analysis.fusion.stats.sem.fitting import attempt_model
from analysis.fusion.stats.simulation import Population
from analysis.fusion.stats.syntax.model_text import write_model

IMAGES = (2520, 2222)
# A letter for each attribute of a factor: rated in table a, in table b, or shared. The last is the outcome.
LAYOUT = ("saaa", "saa", "sbbb", "sbb", "ssab", "ssab", "ssab")
MAX_RMSE, MIN_COVERAGE = 0.06, 0.93


def random_fusion(seed: int, scale: int = 1) -> tuple[Population, list[pd.DataFrame], str]:
    """A population, its two tables of 26 attributes with 10 shared, and the true model's text."""
    rng = np.random.default_rng(seed)
    loadings = {
        f"f{factor}": {f"{where}{factor}_{item}": rng.uniform(0.6, 0.9) for item, where in enumerate(places)}
        for factor, places in enumerate(LAYOUT)
    }
    general = rng.uniform(-0.55, 0.55, (6, 2)) + np.array([0.2, 0])
    correlations = np.where(np.eye(6, dtype=bool), 1, general @ general.T)
    paths = rng.uniform(-0.5, 0.5, 6)
    paths *= (rng.uniform(0.3, 0.7) / (paths @ correlations @ paths)) ** 0.5
    population = Population(loadings, correlations, paths)
    names = [name for factor in loadings.values() for name in factor]
    tables = [
        population.sample(images * scale, [name for name in names if name[0] in ("s", side)], rng)
        for side, images in zip("ab", IMAGES, strict=True)
    ]
    return population, tables, write_model({factor: list(own) for factor, own in loadings.items()}, "f6")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--populations", type=int, default=60)
    count = parser.parse_args().populations
    rows, thinnings = [], []
    for seed in range(count):
        population, tables, text = random_fusion(seed)
        table = pd.concat(tables, ignore_index=True)
        imputations = impute(table.to_numpy(), count=20, rng=np.random.default_rng([seed, 1]))
        thinnings.append(imputations.thinning)
        attempt = attempt_model(text, table, imputations.tables)
        if attempt.fitted is None:
            raise SystemExit(f"Population {seed} gave no result: {attempt.error}")
        for method, solution in (("pooled", attempt.fitted.solution), ("FIML", attempt.fitted.direct)):
            paths = solution.parameters.query("op == '~'")
            covered = (paths["std_ci_low"] <= population.paths) & (population.paths <= paths["std_ci_high"])
            errors = (paths["std_all"] - population.paths) ** 2
            rows.append(pd.DataFrame({"method": method, "rmse": errors, "coverage": covered}))
    result = pd.concat(rows).groupby("method").mean()
    result["rmse"] **= 0.5
    print(f"{count} populations, {6 * count} paths, thinning {min(thinnings)} to {max(thinnings)}")
    print(result.round(3))
    if result["rmse"]["pooled"] > MAX_RMSE or result["coverage"]["pooled"] < MIN_COVERAGE:
        raise SystemExit(
            f"The target is an RMSE of at most {MAX_RMSE} and coverage of at least {MIN_COVERAGE}."
        )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
