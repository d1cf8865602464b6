"""The engine against the batched literal method at that one's best settings, backward passes included.

python -m benchmarks.revision.speed
"""

import copy
import time
from dataclasses import replace
from itertools import cycle, islice, product
from statistics import median

import numpy as np
import torch
from numpy.typing import NDArray

from benchmarks.revision.setup import make_parser, read_photos, revise_all, reviser_for, verdict
from revision.engine.editing.resizing import to_tensor, to_working_size
from revision.engine.marginals.grid import grid_shape
from revision.engine.marginals.literal import literal_marginals
from revision.engine.marginals.sampling import draw_sample
from revision.engine.networks.devices import wait_for
from revision.engine.reviser import Original, Reviser

CPU_SPEED_UP = {"vgg16": 100, "resnet18": 50}
CPU_VGG16_TRIPLE_COST = 20
GPU_VGG16_SPEED_UP = 50
GPU_VGG16_TRIPLE_SECONDS = 0.25
GPU_RUN_LENGTH = 120

# Batch sizes and precisions. The literal method may use whatever precision the engine may.
LITERAL_ON_CPU = list(product((1, 2, 4, 8), [torch.float32]))
LITERAL_ON_GPU = list(product((16, 64, 256), [torch.float32, torch.float16]))


def literal_seconds(reviser: Reviser, photo: NDArray[np.uint8], batch: int, precision: torch.dtype) -> float:
    """The time for one literal marginal, with cuDNN's fastest kernels."""
    patches, device = reviser.recipe.patches, reviser.device
    network = copy.deepcopy(reviser.network).to(precision)
    grid = grid_shape(width=photo.shape[1], height=photo.shape[0], patches=patches)
    image = to_tensor(to_working_size(photo, patches), device)[None].requires_grad_()
    sample = draw_sample(np.random.default_rng(0), grid, contexts=1, marginals=batch, device=device)
    times = []
    with torch.backends.cudnn.flags(enabled=True, benchmark=True, allow_tf32=True):
        for _ in range(3):
            wait_for(device)
            started = time.perf_counter()
            literal_marginals(network, image, sample).sum().backward()
            wait_for(device)
            times.append(time.perf_counter() - started)
    # The first pass chooses kernels and allocates.
    return min(times[1:]) / batch


def engine_seconds(reviser: Reviser, photos: list[Original], seed: int) -> tuple[float, float]:
    """For a triple from pixels to pixels, and for a marginal with its share of edits and optimiser."""
    started = time.perf_counter()
    measures = [
        result.measures for results in revise_all(reviser, photos, seed) for result in results.values()
    ]
    triple = (time.perf_counter() - started) / len(photos)
    return triple, sum(each.optimise_seconds for each in measures) / sum(each.marginals for each in measures)


def compare(reviser: Reviser, photos: list[Original], *, rounds: int, seed: int) -> bool:
    on_cpu = reviser.device.type == "cpu"
    # The largest photograph is the dearest to finish.
    largest = max(photos, key=lambda photo: photo.image.size)
    run = [largest]
    if not on_cpu:
        repeated = islice(cycle(photos), GPU_RUN_LENGTH)
        run = [replace(photo, content_hash=str(number)) for number, photo in enumerate(repeated)]
    print(f"  from a cold start: {engine_seconds(reviser, run, seed)[0]:.3f} s a triple, over {len(run)}")
    if reviser.device.type == "cuda":
        print(f"  GPU memory: {torch.cuda.max_memory_reserved(reviser.device) / 1e9:.1f} GB")

    settings = LITERAL_ON_CPU if on_cpu else LITERAL_ON_GPU
    tried = {setting: literal_seconds(reviser, largest.image, *setting) for setting in settings}
    for (batch, precision), seconds in tried.items():
        print(f"  literal, {batch} at once in {precision}: {1 / seconds:.1f} marginals/s")
    best = min(tried, key=tried.__getitem__)

    # The methods take turns, so that other load on the machine falls on both.
    times = [
        (literal_seconds(reviser, largest.image, *best), *engine_seconds(reviser, run, seed))
        for _ in range(rounds)
    ]
    literal, triple, marginal = map(median, zip(*times, strict=True))
    speed_up, cost = literal / marginal, triple / literal
    print(f"  marginals/s: literal {1 / literal:.1f}, engine {1 / marginal:.0f}, which is {speed_up:.1f}x")
    print(f"  a triple takes {triple:.3f} s, or {cost:.1f} literal marginals")

    backbone, aims = reviser.recipe.backbone, {}
    if on_cpu:
        aims[f"at least {CPU_SPEED_UP[backbone]}x"] = speed_up >= CPU_SPEED_UP[backbone]
        if backbone == "vgg16":
            aims[f"at most {CPU_VGG16_TRIPLE_COST} a triple"] = cost <= CPU_VGG16_TRIPLE_COST
    elif backbone == "vgg16":
        aims[f"at least {GPU_VGG16_SPEED_UP}x"] = speed_up >= GPU_VGG16_SPEED_UP
        aims[f"at most {GPU_VGG16_TRIPLE_SECONDS} s a triple"] = triple <= GPU_VGG16_TRIPLE_SECONDS
    verdicts = [verdict(*aim) for aim in aims.items()]
    return all(verdicts)


def main() -> int:
    parser = make_parser(__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    photos = read_photos(options.photos)
    passed = []
    for backbone in options.backbones:
        reviser = reviser_for(backbone, options)
        if reviser.device.type == "cuda":
            torch.cuda.empty_cache()
            torch.cuda.reset_peak_memory_stats(reviser.device)
        passed.append(compare(reviser, photos, rounds=options.rounds, seed=options.seed))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    raise SystemExit(main())
