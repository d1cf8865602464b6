"""What runs and tryouts share: settling on settings, and carrying them out on stored photographs."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import asdict
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np
from django.conf import settings
from django.db.models import QuerySet
from numpy.typing import NDArray

from cogsite.errors import InputError
from revision import maps
from revision.engine.conditions import checked_conditions
from revision.engine.recipe import Recipe, make_recipe
from revision.engine.results import Revised
from revision.errors import as_input_errors
from revision.models import Plan, Result
from revision.revising import Made, mean_of_thumbnails, revise_files, reviser_for
from studies.models import Collection, Stimulus
from studies.storage import files

if TYPE_CHECKING:
    from revision.engine.reviser import Reviser


def photographs_of(source: Collection) -> QuerySet[Stimulus]:
    return source.kept_stimuli.filter(set=None)


def plan_fields(
    source: Collection, recipe: Recipe | None, conditions: Sequence[str], seed: int
) -> dict[str, Any]:
    source.require_filled()
    photographs = list(photographs_of(source).values_list("pk", flat=True))
    if not photographs:
        raise InputError(f"“{source}” has no single photographs to revise.")
    recipe = recipe or make_recipe()
    with as_input_errors():
        return {
            "recipe": recipe.to_dict(),
            "conditions": checked_conditions(conditions),
            "seed": seed,
            "mean_of": photographs if recipe.baseline == "mean_image" else [],
        }


def reviser_of(plan: Plan) -> "Reviser":
    return reviser_for(plan.settings, settings.COGSITE_DEVICE)


def carry_out(
    plan: Plan, photographs: Sequence[Stimulus], on_progress: Callable[[float], None]
) -> list[Future[Made]]:
    averaged = Stimulus.objects.filter(pk__in=plan.mean_of).values_list("thumbnail", flat=True)
    if len(averaged) < len(plan.mean_of):
        raise InputError("A photograph of the mean image has been deleted or replaced since. Start again.")
    return revise_files(
        reviser_of(plan),
        # The upload, not its JPEG rendition, so that each image of a set is compressed just once.
        [partial(files.read, photograph.source.name) for photograph in photographs],
        conditions=plan.conditions,
        seed=plan.seed,
        mean_image=_mean_image(tuple(averaged)) if plan.mean_of else None,
        on_progress=on_progress,
    )


def store_result(
    store: files.Store, plan: Plan, photograph: Stimulus, condition: str, revised: Revised
) -> Result:
    """Write a result's maps and return its row, unsaved."""
    return Result(
        photograph=photograph,
        condition=condition,
        maps=store(maps.pack(revised.maps), ".npz"),
        figures=asdict(revised.measures),
        flags=revised.measures.flags(condition, plan.settings.least_difference),
    )


@lru_cache(maxsize=1)
def _mean_image(thumbnails: tuple[str, ...]) -> NDArray[np.uint8]:
    return mean_of_thumbnails(map(files.read, thumbnails))
