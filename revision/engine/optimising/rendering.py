"""From a batch of photographs to finished pictures, with their measures and maps."""

import time
from collections.abc import Callable, Sequence
from itertools import count

import cv2
import torch
from torch import Tensor

from revision.engine.conditions import CONDITIONS, CONTROL, MATCHED_BY_CONTROL
from revision.engine.editing.cones import spread
from revision.engine.editing.control import make_control
from revision.engine.marginals.losses import losses
from revision.engine.marginals.sampling import Sample, generator_for
from revision.engine.networks.devices import wait_for
from revision.engine.optimising.batch import Batch
from revision.engine.optimising.descent import Descent, Path
from revision.engine.optimising.photograph import Picture
from revision.engine.results import Maps, Measures, Revised

ENDS = ("loss1_before", "loss1_after", "loss2_before", "loss2_after")


def make_pictures(
    batch: Batch,
    conditions: Sequence[str],
    *,
    seed: int,
    content_hashes: Sequence[str],
    on_progress: Callable[[float], None],
) -> list[dict[str, Revised]]:
    recipe = batch.recipe
    optimised = list(dict.fromkeys(MATCHED_BY_CONTROL if name == CONTROL else name for name in conditions))
    stages, done = len(optimised) * recipe.steps + len(conditions), count(1)

    def advance() -> None:
        on_progress(next(done) / stages)

    def draw(purpose: str, rounds: int, contexts: int, each: int) -> list[Sample]:
        return batch.draw(
            [generator_for(seed, key, purpose) for key in content_hashes], rounds, contexts, each
        )

    wait_for(batch.device)
    started = time.perf_counter()
    descent = Descent(
        batch, draw("steps", recipe.steps, recipe.contexts_per_step, recipe.marginals_per_context)
    )
    paths = {name: descent.follow(CONDITIONS[name].weights, advance) for name in optimised}
    wait_for(batch.device)
    seconds = (time.perf_counter() - started) / len(batch.photographs) / len(conditions)
    marginals, left_over = divmod(descent.marginals_evaluated, len(conditions))

    pictures = {name: _finish(batch, path.coefficients[recipe.steps]) for name, path in paths.items()}
    check = draw("check", recipe.check_contexts, 1, recipe.check_marginals_per_context)
    before = batch.measure(batch.stack([each.working for each in batch.photographs]), check)
    results: list[dict[str, Revised]] = [{} for _ in batch.photographs]
    for number, name in enumerate(conditions):
        if name == CONTROL:
            targets = [picture.image for picture in pictures[MATCHED_BY_CONTROL]]
            pictures[name] = list(map(make_control, batch.photographs, targets))
        after = batch.measure(batch.at_working_size([picture.image for picture in pictures[name]]), check)
        ends = torch.stack([losses(before, recipe), losses(after, recipe)], 2).flatten(1).tolist()
        curves = _curves(batch, before, None if name == CONTROL else paths[name], after, check[0])
        sizes = paths[MATCHED_BY_CONTROL if name == CONTROL else name].marginals.cpu().numpy()
        for index, (photograph, picture) in enumerate(zip(batch.photographs, pictures[name], strict=True)):
            measures = Measures(
                **dict(zip(ENDS, ends[index], strict=True)),
                curve=curves[index],
                difference=cv2.norm(picture.image, photograph.image, cv2.NORM_L1) / picture.image.size,
                marginals=marginals + (number < left_over),
                optimise_seconds=seconds,
                match=picture.match,
            )
            rows, columns = photograph.grid
            maps = Maps(picture.fields.cpu().numpy(), photograph.edges, sizes[index, :rows, :columns])
            results[index][name] = Revised(picture.image, measures, maps)
        advance()
    return results


def _finish(batch: Batch, coefficients: Tensor) -> list[Picture]:
    pictures = []
    for photograph, padded in zip(batch.photographs, spread(coefficients, batch.cones), strict=True):
        height, width = photograph.edges.shape
        pictures.append(photograph.finish(padded[:, :height, :width].contiguous()))
    return pictures


def _curves(
    batch: Batch, before: Tensor, path: Path | None, after: Tensor, first: Sample
) -> list[list[tuple[int, float, float]]]:
    """On the check's first context alone. With all of them, the curves would cost a fifth of a triple."""
    points, last = {0: before[:, :1]}, batch.recipe.steps
    for step, coefficients in path.coefficients.items() if path else ():
        if step < last:
            points[step] = batch.measure(batch.edited(coefficients), [first])
    points[last] = after[:, :1]
    by_photograph = torch.stack([losses(values, batch.recipe) for values in points.values()], 1).tolist()
    return [
        [(step, loss1, loss2) for step, (loss1, loss2) in zip(points, pairs, strict=True)]
        for pairs in by_photograph
    ]
