import json
import pickle
import tracemalloc
from dataclasses import replace
from itertools import cycle, islice

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from safetensors.numpy import load, save

from analysis.features.pictures import Picture
from analysis.prediction.settings import Settings
from analysis.prediction.storage import load_predictor, save_predictor
from analysis.prediction.training import RatedImages, train_predictor
from cogsite.errors import InputError
from tests.analysis.prediction.scenes import scene
from tests.support.builders import encoded


@pytest.fixture(scope="module")
def predictor(scenes, workspace):
    return train_predictor(RatedImages(*scenes), Settings(), workspace).predictor


def predicted(predictor, pictures, workspace):
    return pd.concat(predictor.predict(pictures, workspace)).set_index("file")


def test_predicts_new_images_on_the_ratings_own_scale(predictor, new_scenes, workspace):
    pictures, truth = new_scenes
    table = predicted(predictor, pictures, workspace)
    assert ((table[["light", "warm"]] - truth).abs().mean() < 0.5).all()
    assert truth["light"].between(table["light_low"], table["light_high"]).mean() > 0.8
    assert set(table["value_kind"]) == {"model prediction"}


def test_marks_strange_images_and_training_images(predictor, scenes, new_scenes, workspace):
    noise = Image.fromarray(np.random.default_rng(0).integers(0, 2, (72, 96), dtype=np.uint8) * 255)
    table = predicted(
        predictor, [Picture.from_bytes("noise", encoded(noise)), scenes[0][0], *new_scenes[0]], workspace
    )
    assert list(table["in_training"]) == [False, True] + [False] * 15
    assert table["unlike_training"]["noise"]
    assert table["unlike_training"].sum() <= 3


@pytest.mark.parametrize(
    "settings", [Settings(), Settings("kernel_sum", classify=True, folds=2), Settings("sift", folds=2)]
)
def test_a_saved_predictor_gives_the_same_predictions(scenes, new_scenes, workspace, settings):
    trained = train_predictor(RatedImages(*scenes), settings, workspace).predictor
    loaded = load_predictor(save_predictor(trained))
    pd.testing.assert_frame_equal(*(predicted(each, new_scenes[0], workspace) for each in (loaded, trained)))


def test_the_first_format_still_opens_and_means_the_same(workspace):
    """Spelled out in full, so that a change to the format cannot pass unnoticed."""
    description = {
        "format": 1,
        "method": "kernel_sum",
        "supplied_columns": [],
        "novelty_limits": [9],
        "training_digests": [],
        "simulated": False,
        "targets": [{"name": "light", "classify": False, "threshold": 4}],
        "calibrations": [{"margin": 0.5}],
        "embeddings": [],
        "spaces": {"artistic": []},
        "expansions": [{"intercept": 3, "terms": [["artistic", 12]], "choices": {}}],
    }
    # Only the last measure, brightness, counts. The training images are black, grey and white.
    arrays = {
        "description": np.frombuffer(json.dumps(description).encode(), np.uint8),
        "spaces/artistic/centre": np.zeros(12),
        "spaces/artistic/spread": np.array([1e9] * 11 + [1]),
        "spaces/artistic/training": np.pad([[0], [0.5], [1]], ((0, 0), (11, 0))).astype(np.float16),
        "coefficients/0": np.array([[-1.0, 0, 2]]),
    }
    white = Picture.from_bytes("white", encoded(Image.new("RGB", (9, 9), "white")))
    row = predicted(load_predictor(save(arrays)), [white], workspace).loc["white"]
    assert [row["light"], row["light_high"]] == pytest.approx([5 - np.exp(-1), 5.5 - np.exp(-1)])


def test_refuses_other_files_and_later_formats(predictor):
    saved = save_predictor(predictor)
    for content in (b"", pickle.dumps({"format": 1}), saved[:-100], save({"weights": np.zeros(3)})):
        with pytest.raises(InputError, match="not a predictor"):
            load_predictor(content)
    with pytest.raises(InputError, match="later release"):
        load_predictor(save(load(saved) | {"description": np.frombuffer(b'{"format": 2}', np.uint8)}))


def test_refuses_an_embedding_with_other_weights(predictor, scenes, workspace):
    changed = replace(predictor, embeddings=[replace(predictor.embeddings[0], digest="0" * 64)])
    with pytest.raises(InputError, match="are not those of"):
        predicted(changed, scenes[0], workspace)


def test_memory_does_not_grow_with_the_images_predicted(predictor, scenes, workspace):
    def peak(count):
        tracemalloc.start()
        assert sum(map(len, predictor.predict(islice(cycle(scenes[0]), count), workspace))) == count
        found = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return found

    assert peak(1280) < 1.2 * peak(128)


def test_revisions_cannot_make_random_ratings_look_predictable(workspace):
    pictures = [
        Picture.from_bytes(f"{seed}-{light}", encoded(scene(seed, light)))
        for seed in range(30)
        for light in (0.5, 0.52)
    ]
    ratings = pd.DataFrame({"y": np.repeat(np.random.default_rng(0).normal(size=30), 2)})
    training = train_predictor(RatedImages(pictures, ratings), Settings("gist"), workspace)
    assert np.array_equal(training.evaluation.folds[::2], training.evaluation.folds[1::2])
    assert training.evaluation.performance["value"][0] < 0.4
    assert "60 groups into 30" in training.warnings[0]


def test_versions_of_one_picture_are_trained_on_with_a_warning(workspace):
    pictures = [Picture.from_bytes(str(step), encoded(scene(0, step / 12))) for step in range(12)]
    training = train_predictor(RatedImages(pictures, pd.DataFrame({"y": range(12)})), Settings(), workspace)
    assert "versions of a few pictures" in training.warnings[0]


def test_each_target_learns_from_the_images_rated_on_it(scenes, workspace):
    pictures, ratings = scenes
    gappy = ratings.assign(warm=ratings["warm"].iloc[:25])
    table = train_predictor(RatedImages(pictures, gappy), Settings(), workspace).evaluation.performance
    assert list(table["images"]) == [40, 40, 25, 25]
    assert (table["value"] > 0.85).all()


@pytest.mark.parametrize(
    ("ratings", "settings", "message"),
    [
        ({"y": [3] * 40}, Settings(), "same for every image"),
        ({"y": [1, 2, 3] + [np.nan] * 37}, Settings(), "at least 10"),
        ({"y": [1] + [0] * 39}, Settings(), "one fold only"),
        ({"y": range(40)}, Settings(thresholds={"y": 39}), "on one side"),
        ({"y": range(40), "y_low": range(40)}, Settings(), "Rename"),
        ({"y": range(40)}, Settings("supplied"), "needs a table"),
    ],
)
def test_says_why_nothing_can_be_learnt(scenes, workspace, ratings, settings, message):
    with pytest.raises(InputError, match=message):
        train_predictor(RatedImages(scenes[0], pd.DataFrame(ratings, dtype=float)), settings, workspace)
