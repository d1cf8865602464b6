"""The networks whose features are compared: VGG-16 through conv3_3 and ResNet-18 through layer1."""

from collections import OrderedDict
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval
from torchvision.models.resnet import BasicBlock
from torchvision.models.vgg import make_layers

from revision.engine.networks.weights import load_weights
from revision.engine.recipe import RevisionError

IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_STD = (0.229, 0.224, 0.225)


def load_backbone(name: str, weights_dir: Path | None = None) -> nn.Sequential:
    """A frozen, pretrained network from normalised (B, 3, H, W) images to (B, C, H/4, W/4) features."""
    network = _vgg16() if name == "vgg16" else _resnet18()
    names = [key for key in network.state_dict() if not key.endswith("num_batches_tracked")]
    weights = load_weights(name, names, weights_dir)
    try:
        network.load_state_dict(weights)
    except RuntimeError as error:
        raise RevisionError(f"The tensors in {name}.safetensors do not have {name}'s shapes.") from error
    _fold_batch_norms(network.eval())
    _pool_before_relu(network)
    return network.requires_grad_(False).to(memory_format=torch.channels_last)


def normalise(images: Tensor) -> Tensor:
    """sRGB (B, 3, H, W) from 0 to 1, as the networks expect it. The mean colour becomes zero."""
    channels = zip(images.unbind(1), IMAGENET_MEAN, IMAGENET_STD, strict=True)
    return torch.stack([(channel - mean) / std for channel, mean, std in channels], -1).permute(0, 3, 1, 2)


def _vgg16() -> nn.Sequential:
    return nn.Sequential(OrderedDict(features=make_layers([64, 64, "M", 128, 128, "M", 256, 256, 256])))


def _resnet18() -> nn.Sequential:
    return nn.Sequential(
        OrderedDict(
            conv1=nn.Conv2d(3, 64, kernel_size=7, stride=2, padding=3, bias=False),
            bn1=nn.BatchNorm2d(64),
            relu=nn.ReLU(inplace=True),
            maxpool=nn.MaxPool2d(kernel_size=3, stride=2, padding=1),
            layer1=nn.Sequential(BasicBlock(64, 64), BasicBlock(64, 64)),
        )
    )


def _fold_batch_norms(network: nn.Module) -> None:
    for module in list(network.modules()):
        for name, norm in list(module.named_children()):
            if isinstance(norm, nn.BatchNorm2d):
                conv_name = name.replace("bn", "conv")
                setattr(module, conv_name, fuse_conv_bn_eval(getattr(module, conv_name), norm))
                setattr(module, name, nn.Identity())


def _pool_before_relu(network: nn.Module) -> None:
    """The two commute, and this order leaves the ReLU a quarter of the work."""
    for layers in [module for module in network.modules() if isinstance(module, nn.Sequential)]:
        for index in range(1, len(layers)):
            if isinstance(layers[index], nn.MaxPool2d) and isinstance(layers[index - 1], nn.ReLU):
                layers[index - 1], layers[index] = layers[index], layers[index - 1]
