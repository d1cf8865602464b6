"""Memorability by ResMem, whose package holds its weights."""

from collections.abc import Sequence
from importlib.metadata import version
from warnings import catch_warnings

import torch
from PIL import Image
from resmem import ResMem, transformer

from analysis.scoring.plugins import RESMEM_LICENCE, RESMEM_MEASURE, Scorer
from revision.engine.networks.devices import running_on


def load(device: str) -> Scorer:
    # It builds its ResNet with an argument that torchvision warns about.
    with catch_warnings(action="ignore", category=UserWarning):
        model = ResMem(pretrained=True).eval().to(device)

    def score(images: Sequence[Image.Image]) -> list[float]:
        batch = torch.stack([transformer(image) for image in images])
        with torch.inference_mode(), running_on(torch.device(device)):
            return model(batch.to(device)).flatten().tolist()

    release = version("resmem")
    about = f"ResMem {release}, which predicts memorability from 0 to 1. {RESMEM_LICENCE}"
    return Scorer(RESMEM_MEASURE, about, score, version=release)
