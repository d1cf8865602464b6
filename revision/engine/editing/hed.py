"""Holistically-nested edge detection (Xie and Tu, 2015), for the weights published with ControlNet."""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from revision.engine.networks.hub import hub_file
from revision.engine.recipe import RevisionError

REPOSITORY = "lllyasviel/Annotators"
FILE = "ControlNetHED.pth"
# A commit and the file's SHA-256, so that a change on the hub cannot silently change a study's images.
REVISION = "982e7edaec38759d914a963c48c4726685de7d96"
DIGEST = "5ca93762ffd68a29fee1af9d495bf6aab80ae86f08905fb35472a083a4c7a8fa"
# Channels and number of convolutions in each stage, as in VGG-16.
STAGES = ((64, 2), (128, 2), (256, 3), (512, 3), (512, 3))


class Hed(nn.Module):
    """Its parts are named as in the weights file."""

    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.Parameter(torch.zeros(1, 3, 1, 1))
        channels = 3
        for number, (width, depth) in enumerate(STAGES, 1):
            self.add_module(f"block{number}", _Stage([channels] + [width] * depth))
            channels = width

    def forward(self, images: Tensor) -> Tensor:
        """(B, H, W) probabilities of an edge in sRGB (B, 3, H, W) images, 0 to 1."""
        features, logits = 255 * images - self.norm, []
        for index, stage in enumerate(self.children()):
            features, side = stage(F.max_pool2d(features, 2) if index else features)
            logits.append(F.interpolate(side, images.shape[2:], mode="bilinear"))
        return torch.cat(logits, 1).mean(1).sigmoid()


class _Stage(nn.Module):
    def __init__(self, widths: list[int]):
        super().__init__()
        self.convs = nn.ModuleList(nn.Conv2d(width, widths[-1], 3, padding=1) for width in widths[:-1])
        self.projection = nn.Conv2d(widths[-1], 1, 1)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        for conv in self.convs:
            features = conv(features).relu_()
        return features, self.projection(features)


def load_hed(weights_dir: Path | None) -> Hed:
    """From `<weights_dir>/ControlNetHED.pth`, or else from the hub, cached."""
    advice = (
        f"HED edges are missing until {FILE} from {REPOSITORY} on the Hugging Face hub is in a weights "
        "folder (COGSITE_WEIGHTS), beside the backbone's weights. Or set edges to canny."
    )
    path = (
        weights_dir / FILE
        if weights_dir
        else hub_file(REPOSITORY, FILE, revision=REVISION, digest=DIGEST, advice=advice)
    )
    network = Hed()
    try:
        # The file is a pickle, which could otherwise run any code.
        network.load_state_dict(torch.load(path, map_location="cpu", weights_only=True))
    # The unpickler's errors share no base class.
    except Exception as error:
        raise RevisionError(
            f"{path.parent} has no usable {FILE} ({type(error).__name__}). {advice}"
        ) from error
    return network.requires_grad_(False)
