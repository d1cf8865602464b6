"""Options and inputs that the revision benchmarks share."""

import argparse
import platform
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image, ImageOps

from benchmarks.data import DATA
from revision.engine.conditions import DEFAULT_CONDITIONS
from revision.engine.marginals.mean_image import mean_image
from revision.engine.recipe import BACKBONES, SETTINGS, Recipe, RevisionError, make_recipe
from revision.engine.results import Revised
from revision.engine.reviser import Original, Reviser

DISPLAY_PX = 1024


def make_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--photos", type=Path, default=DATA / "photos", help="a folder of JPEG or PNG files")
    parser.add_argument("--backbones", nargs="+", choices=BACKBONES, default=BACKBONES)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--weights-dir", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--set", nargs="+", default=[], metavar="NAME=VALUE", help="recipe settings")
    return parser


def photo_paths(folder: Path) -> list[Path]:
    """Exits quietly if there are none."""
    paths = [path for path in sorted(folder.glob("*")) if path.suffix.lower() in (".jpg", ".jpeg", ".png")]
    if not paths:
        print(f"Skipped: no photographs in {folder}. Set COGSITE_TEST_DATA or give --photos.")
        raise SystemExit
    return paths


def read_photos(folder: Path) -> list[Original]:
    """The folder's photographs at display size, with their names for hashes."""
    photos = []
    for path in photo_paths(folder):
        with Image.open(path) as file:
            image = ImageOps.exif_transpose(file).convert("RGB")
        image.thumbnail((DISPLAY_PX, DISPLAY_PX), Image.Resampling.LANCZOS)
        photos.append(Original(np.array(image), path.stem))
    return photos


def recipe_for(backbone: str, options: argparse.Namespace) -> Recipe:
    pairs = (text.split("=") for text in options.set)
    return make_recipe(backbone=backbone, **{name: SETTINGS[name].type(value) for name, value in pairs})


def reviser_for(backbone: str, options: argparse.Namespace) -> Reviser:
    reviser = Reviser(recipe_for(backbone, options), device=options.device, weights_dir=options.weights_dir)
    announce(reviser)
    return reviser


def announce(reviser: Reviser) -> None:
    if reviser.device.type == "cuda":
        hardware = torch.cuda.get_device_name(reviser.device)
    else:
        hardware = f"{reviser.device} ({platform.machine()}), threads: {torch.get_num_threads()}"
    print(f"\n{reviser.recipe.changes() or 'Defaults'} on {hardware}, torch {torch.__version__}", flush=True)


def revise_all(
    reviser: Reviser, originals: Sequence[Original], seed: int, conditions: Sequence[str] = DEFAULT_CONDITIONS
) -> list[dict[str, Revised]]:
    """A batch at a time, in the order given, as workers take them."""
    results, mean = [], mean_for(reviser, originals)
    for start in range(0, len(originals), reviser.batch_size):
        batch = originals[start : start + reviser.batch_size]
        for outcome in reviser.revise(batch, conditions=conditions, seed=seed, mean_image=mean):
            if isinstance(outcome, RevisionError):
                raise outcome
            results.append(outcome)
    return results


def mean_for(reviser: Reviser, originals: Sequence[Original]) -> NDArray[np.uint8] | None:
    return mean_image(each.image for each in originals) if reviser.recipe.baseline == "mean_image" else None


def verdict(claim: str, holds: bool) -> bool:
    print(f"  {'ok  ' if holds else 'FAIL'} {claim}", flush=True)
    return holds
