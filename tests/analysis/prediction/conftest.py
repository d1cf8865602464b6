import pytest

from analysis.prediction.workspace import Workspace
from tests.analysis.prediction.scenes import rated_scenes


@pytest.fixture(scope="session")
def tiny_weights(tmp_path_factory):
    """Untrained miniatures of the two default embeddings, under their names."""
    import torch
    import transformers as hf

    folder = tmp_path_factory.mktemp("weights")
    shape = {
        "hidden_size": 16,
        "num_hidden_layers": 4,
        "num_attention_heads": 2,
        "image_size": 32,
        "patch_size": 8,
    }
    size = {"height": 32, "width": 32}
    torch.manual_seed(0)
    for name, parts in {
        "dinov2-small": (
            hf.Dinov2Model(hf.Dinov2Config(**shape)),
            hf.BitImageProcessor(size={"shortest_edge": 32}, crop_size=size),
        ),
        "siglip-base-patch16-224": (
            hf.SiglipVisionModel(hf.SiglipVisionConfig(**shape, intermediate_size=32)),
            hf.SiglipImageProcessor(size=size),
        ),
    }.items():
        for part in parts:
            part.save_pretrained(folder / name)
    return folder


@pytest.fixture(scope="session")
def workspace(tmp_path_factory, tiny_weights):
    return Workspace(tmp_path_factory.mktemp("cache") / "features.sqlite3", "cpu", tiny_weights)


@pytest.fixture(scope="session")
def scenes():
    return rated_scenes(40)


@pytest.fixture(scope="session")
def new_scenes():
    return rated_scenes(15, first_seed=1000)


@pytest.fixture
def installed(settings, tiny_weights):
    settings.COGSITE_WEIGHTS, settings.COGSITE_DEVICE = str(tiny_weights), "cpu"
