"""The default predictor against a plain DINOv2 probe, on the same fixed folds of the real data sets.

    python -m benchmarks.prediction.accuracy [--cache FILE] [--compare]

Exits with an error if the default is worse than the probe on any target.
"""

import sys

import numpy as np
import pandas as pd
from scipy.stats import spearmanr
from sklearn.compose import TransformedTargetRegressor
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.multioutput import MultiOutputRegressor
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from analysis.features.describing import embedding_parts
from analysis.prediction.settings import PIXEL_METHODS, Settings
from analysis.prediction.training import RatedImages, Training, train_predictor
from analysis.prediction.workspace import Workspace
from benchmarks.prediction.data import options_parser, rated_images, read_options

CASES = [("oasis", None), ("oasis", "theme"), ("raise", None), ("savoias", None), ("omi", None)]


def probe(images: RatedImages, training: Training, workspace: Workspace) -> list[float]:
    """An untuned SVR on DINOv2's class token, alone or with its mean tokens: whichever tests better."""
    features = workspace.describer(workspace.find(["facebook/dinov2-small"])).describe(images.pictures, [])
    token, means, _ = (features[name] for name in embedding_parts(1))
    ratings, folds = images.ratings.to_numpy(), training.evaluation.folds
    correlations = []
    for inputs in (token, np.hstack([token, means])):
        predicted = np.empty(ratings.shape)
        for test in (folds == fold for fold in np.unique(folds)):
            standard = StandardScaler().fit(inputs[~test]).transform(inputs)
            # SVR's own default kernel, computed once for all targets.
            kernel = rbf_kernel(standard, standard[~test])
            model = TransformedTargetRegressor(
                MultiOutputRegressor(SVR(kernel="precomputed")), transformer=StandardScaler()
            )
            predicted[test] = model.fit(kernel[~test], ratings[~test]).predict(kernel[test])
        correlations.append([spearmanr(*pair)[0] for pair in zip(predicted.T, ratings.T, strict=True)])
    return np.max(correlations, axis=0).tolist()


def main() -> None:
    parser = options_parser(__doc__)
    parser.add_argument(
        "--compare", action="store_true", help="add all other methods, on RAISE and on OASIS by theme"
    )
    options = read_options(parser)
    workspace, tables = Workspace(options.cache), {}
    for name, group in CASES:
        images = rated_images(name, group)
        settings = Settings(compare=PIXEL_METHODS if options.compare and (group or name == "raise") else ())
        training = train_predictor(images, settings, workspace)
        rows = training.evaluation.performance.query("statistic == 'spearman'")
        table = rows.pivot_table("value", "target", "method", sort=False).assign(
            probe=probe(images, training, workspace)
        )
        table[["low", "high"]] = rows.query("method == 'default'")[["ci_low", "ci_high"]].to_numpy()
        label = f"{name} by {group}" if group else name
        tables[label] = table
        print(f"\n{label}: {len(images.pictures)} images, {len(set(training.evaluation.groups))} groups")
        print(table.round(3).to_string(), flush=True)
    means = pd.DataFrame({label: table[["default", "probe"]].mean() for label, table in tables.items()}).T
    print(f"\nMeans over targets:\n{means.round(3)}\n\nMean of those:\n{means.mean().round(3).to_string()}")
    if worse := list(pd.concat(tables).query("default < probe").index):
        sys.exit(f"The default is worse than the probe for {worse}.")


if __name__ == "__main__":
    main()
