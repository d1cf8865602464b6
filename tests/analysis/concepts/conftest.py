import os
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import load_file
from skimage import data
from torchvision.models import vgg16

from analysis.concepts.images import network_view
from revision.engine.concepts.network import FC6, download, load_network


@pytest.fixture(scope="package")
def weights_dir():
    folder = os.environ.get("COGSITE_WEIGHTS")
    return Path(folder) if folder else None


@pytest.fixture(scope="module")
def device():
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


@pytest.fixture(scope="module")
def network(device, weights_dir):
    return load_network(device, weights_dir)


@pytest.fixture(scope="module")
def cat():
    return np.array(network_view(Image.fromarray(data.chelsea())))


@pytest.fixture(scope="module")
def literal(weights_dir, cat):
    """f(S) by its definition, from torchvision's own network: one whole pass for a mask of shown pixels.

    conv3_3 is read after its ReLU, and fc6 before.
    """
    tensors = load_file(weights_dir / "vgg16.safetensors" if weights_dir else download())
    with torch.device("meta"):
        model = vgg16()
    model.load_state_dict(tensors, strict=False, assign=True)
    mean, std = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])

    @torch.no_grad()
    def features(shown, layer="fc6"):
        masked = (np.where(shown[..., None], cat / 255, mean) - mean) / std
        batch = torch.from_numpy(masked).float().permute(2, 0, 1)[None]
        if layer == "conv3_3":
            return model.features[:16](batch).flatten().double().numpy()
        output = (
            tensors[f"{FC6}.weight"].flatten(1) @ model.features(batch).flatten() + tensors[f"{FC6}.bias"]
        )
        return output.double().numpy()

    return features
