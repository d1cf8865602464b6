import pandas as pd
import pytest
from PIL import Image

from analysis.features.pictures import Picture
from analysis.prediction.settings import Settings
from analysis.prediction.storage import save_predictor
from analysis.prediction.training import RatedImages, train_predictor
from analysis.prediction.workspace import Workspace
from tests.analysis.prediction.scenes import rated_scenes, scene
from tests.support.builders import encoded

GREYS = {"original": [60, 90, 120, 150], "cog_plus": [70, 110, 120, 180], "cog_minus": [50, 95, 99, 140]}


@pytest.fixture
def plugins(tmp_path, monkeypatch):
    """A package's metadata on the path, as pip would leave it."""
    package = tmp_path / "site" / "greys-2.0.dist-info"
    package.mkdir(parents=True)
    (package / "METADATA").write_text("Metadata-Version: 2.1\nName: greys\nVersion: 2.0\n")
    functions = {"lightness": "load", **{name: name for name in ("short", "undefined", "bare", "absent")}}
    lines = [f"{name} = tests.analysis.scoring.lightness:{function}" for name, function in functions.items()]
    (package / "entry_points.txt").write_text("\n".join(["[cogsite.scorers]", *lines]))
    monkeypatch.syspath_prepend(package.parent)


@pytest.fixture
def revised(tmp_path):
    for condition, greys in GREYS.items():
        for name, grey in zip("abcd", greys, strict=True):
            (tmp_path / "revised" / name).mkdir(parents=True, exist_ok=True)
            Image.new("RGB", (32, 24), (grey,) * 3).save(tmp_path / "revised" / name / f"{condition}.png")
    return tmp_path / "revised"


@pytest.fixture(scope="session")
def rated():
    return rated_scenes(24)


@pytest.fixture(scope="session")
def predictor_file(tmp_path_factory, rated):
    pictures, ratings = rated
    workspace = Workspace(tmp_path_factory.mktemp("cache") / "features.sqlite3", "cpu")
    images = RatedImages(pictures, pd.DataFrame(ratings["light"]))
    return save_predictor(train_predictor(images, Settings(method="late_fusion"), workspace).predictor)


@pytest.fixture(scope="session")
def lit_scenes():
    lights = {"original": 0.3, "cog_plus": 0.9}
    return [
        Picture.from_bytes(f"{seed}/{condition}.png", encoded(scene(seed, light)))
        for seed in range(100, 104)
        for condition, light in lights.items()
    ]
