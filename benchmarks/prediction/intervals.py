"""Whether the intervals cover, and which images are marked as unlike the training set.

    python -m benchmarks.prediction.intervals [--cache FILE]

A predictor is trained on two thirds of each set, and applied to the rest and to the other sets.
"""

import numpy as np
import pandas as pd

from analysis.prediction.settings import Settings
from analysis.prediction.training import RatedImages, train_predictor
from analysis.prediction.workspace import Workspace
from benchmarks.prediction.data import options_parser, rated_images, read_options


def part(images: RatedImages, rows: np.ndarray) -> RatedImages:
    return RatedImages([images.pictures[row] for row in rows], images.ratings.iloc[rows])


def main() -> None:
    workspace = Workspace(read_options(options_parser(__doc__)).cache)
    trained, tested = {}, {}
    for name in ("oasis", "raise", "savoias", "omi"):
        images = rated_images(name)
        test, train = np.split(
            np.random.default_rng(0).permutation(len(images.pictures)), [len(images.pictures) // 3]
        )
        trained[name] = train_predictor(part(images, train), Settings(), workspace).predictor
        tested[name] = part(images, test)
    others = {name: images.pictures for name, images in tested.items()}
    others["abstract art"] = [each for each in others["savoias"] if "suprematism" in each.name]
    rows = {}
    for name, predictor in trained.items():
        tables = {other: pd.concat(predictor.predict(own, workspace)) for other, own in others.items()}
        own, ratings = tables[name].set_index("file"), tested[name].ratings
        covered = [ratings[target].between(own[f"{target}_low"], own[f"{target}_high"]) for target in ratings]
        marked = {f"unlike: {other}": table["unlike_training"].mean() for other, table in tables.items()}
        rows[name] = {"covered": np.mean(covered), **marked}
    print(pd.DataFrame(rows).T.round(3).to_string())


if __name__ == "__main__":
    main()
