"""The paper's baseline: the mean of a data set's images (appendix C)."""

from collections.abc import Iterable

import cv2
import numpy as np
from numpy.typing import NDArray

from revision.engine.networks.backbones import IMAGENET_MEAN

SIDE_PX = 224
# The mean of a few photographs is a ghost of each, and would hide nothing.
LEAST_IMAGES = 20


def mean_image(images: Iterable[NDArray[np.uint8]]) -> NDArray[np.uint8]:
    """The mean of sRGB images stretched to a square. The mean colour makes a short list up to 20."""
    total, count = np.zeros((SIDE_PX, SIDE_PX, 3)), 0
    for image in images:
        total += cv2.resize(image, (SIDE_PX, SIDE_PX), interpolation=cv2.INTER_AREA)
        count += 1
    missing = max(0, LEAST_IMAGES - count)
    return ((total + missing * 255 * np.array(IMAGENET_MEAN)) / (count + missing)).round().astype(np.uint8)
