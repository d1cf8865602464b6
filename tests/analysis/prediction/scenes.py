"""Small images whose ratings follow from how they were drawn."""

import numpy as np
import pandas as pd
from PIL import Image

from analysis.features.pictures import Picture
from tests.support.builders import encoded


def scene(seed, light=0.5, warmth=0.5):
    rng = np.random.default_rng(seed)
    blobs = Image.fromarray(rng.integers(0, 90, (12, 12, 3), dtype=np.uint8)).resize(
        (96, 72), Image.Resampling.BICUBIC
    )
    tint = 20 + 90 * light + np.array([50 * warmth, 25, 50 - 50 * warmth])
    return Image.fromarray((np.asarray(blobs) + tint).clip(0, 255).astype(np.uint8))


def rated_scenes(count, first_seed=0):
    """Pictures, and ratings from 1 to 7 of how light and how warm they are."""
    drawn = np.random.default_rng(first_seed).random((count, 2))
    seeds = range(first_seed, first_seed + count)
    pictures = [
        Picture.from_bytes(f"{seed}.png", encoded(scene(seed, *row)))
        for seed, row in zip(seeds, drawn, strict=True)
    ]
    return pictures, pd.DataFrame(1 + 6 * drawn, [each.name for each in pictures], ["light", "warm"])
