"""Trying settings on one photograph. A run with the same settings makes the same pictures of it."""

from collections.abc import Sequence

from django.db import transaction
from PIL import Image

from cogsite.jobs.attempts import Attempt
from cogsite.jobs.queues import REVISION, JobKind
from revision.engine.recipe import Recipe
from revision.models import Result, Run, Tryout
from revision.plans import carry_out, photographs_of, plan_fields, store_result
from revision.runs import start_run
from studies.models import Collection, Stimulus
from studies.stimuli.imaging.encoding import encode_display
from studies.storage import files

TRY = JobKind("try_revision", REVISION, urgent=True)


@transaction.atomic
def start_tryout(
    *,
    source: Collection,
    photograph: Stimulus | None = None,
    name: str = "",
    recipe: Recipe,
    conditions: Sequence[str],
    seed: int,
) -> Tryout:
    """On the given photograph of the collection, or else its first."""
    plan = plan_fields(source, recipe, conditions, seed)
    tryout = Tryout.objects.create(photograph=photograph or photographs_of(source)[0], name=name, **plan)
    TRY.enqueue(tryout.job_subject, tryout.photograph.name, tryout=tryout.pk)
    return tryout


def run_like(tryout: Tryout) -> Run:
    return start_run(
        source=tryout.photograph.collection,
        name=tryout.name,
        recipe=tryout.settings,
        conditions=tryout.conditions,
        seed=tryout.seed,
    )


@TRY.handler
def try_settings(attempt: Attempt) -> None:
    tryout = Tryout.objects.select_related("photograph__collection").get(pk=attempt.job.parameters["tryout"])
    (made,) = carry_out(tryout, [tryout.photograph], attempt.report)
    with files.storing(tryout.photograph.collection.project_id) as store:
        results = []
        for condition, revised in made.result().results.items():
            result = store_result(store, tryout, tryout.photograph, condition, revised)
            result.tryout = tryout
            result.picture = store(encode_display(Image.fromarray(revised.image)), ".jpg")
            results.append(result)
        with attempt.finishing():
            Result.objects.bulk_create(results)
