"""Revision runs: one job per photograph, so that any number of workers can share a run."""

import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from pathlib import PurePosixPath
from typing import Any

from django.db import connection, transaction
from PIL import Image

from cogsite.common.locking import LONGEST_PAUSE_S
from cogsite.common.naming import first_free
from cogsite.errors import InputError
from cogsite.jobs.attempts import Attempt, failing_on_error
from cogsite.jobs.queues import REVISION, JobKind
from revision.engine.conditions import DEFAULT_CONDITIONS, ORIGINAL
from revision.engine.recipe import Recipe
from revision.models import Result, Run
from revision.plans import carry_out, photographs_of, plan_fields, reviser_of, store_result
from revision.revising import ENCODING_THREADS, Made
from studies.models import Collection, Stimulus, StimulusSet
from studies.stimuli.images import store_stimulus
from studies.stimuli.imaging.encoding import encode_png
from studies.storage import files

REVISE = JobKind("revise", REVISION)
QUEUE_REST = JobKind("queue_revisions", urgent=True)
JOBS_PER_TRANSACTION = 1200
HELD_BACK = "Held back from studies:"


@transaction.atomic
def start_run(
    *,
    source: Collection,
    name: str = "",
    recipe: Recipe | None = None,
    conditions: Sequence[str] = DEFAULT_CONDITIONS,
    seed: int = 0,
) -> Run:
    # Until the run is there to object, its photographs could be deleted.
    source.lock()
    plan = plan_fields(source, recipe, conditions, seed)
    collections, wanted = source.project.collections, name or f"{source.name[:140]}, revised"
    taken = set(collections.values_list("name", flat=True))
    name = first_free(
        wanted, numbered=lambda number: f"{wanted[:150]} ({number})", is_taken=taken.__contains__
    )
    output = collections.create(name=name)
    run = Run.objects.create(source=source, output=output, **plan)
    photographs = list(photographs_of(source).values_list("pk", "name"))
    labels = set_names([name for _, name in photographs])
    labelled = [(label, pk) for label, (pk, _) in zip(labels, photographs, strict=True)]
    _queue(output.job_subject, run.pk, labelled)
    return run


def _queue(subject: str, run: int, photographs: Sequence[tuple[str, int]]) -> None:
    """A job for each (label, id), or for as many as one transaction should hold and one for the rest."""
    first, rest = photographs[:JOBS_PER_TRANSACTION], photographs[JOBS_PER_TRANSACTION:]
    REVISE.enqueue_many(subject, [(label, {"run": run, "photograph": pk}) for label, pk in first])
    if rest:
        QUEUE_REST.enqueue(subject, f"{len(rest):,} more photographs", run=run, photographs=rest)


@QUEUE_REST.handler
def queue_rest(attempt: Attempt) -> None:
    # These jobs follow each other at once, and other writers need a turn.
    time.sleep(LONGEST_PAUSE_S)
    with attempt.finishing():
        _queue(attempt.job.subject, **attempt.job.parameters)
        # Or the run's progress would count it as a photograph.
        attempt.job.delete()


def set_names(file_names: Sequence[str]) -> list[str]:
    """File names without their suffixes, unless that would give two sets one name."""
    stems = [name.removesuffix(PurePosixPath(name).suffix) for name in file_names]
    uses = Counter(stems + [name for name, stem in zip(file_names, stems, strict=True) if name != stem])
    return [stem if uses[stem] == 1 else name for name, stem in zip(file_names, stems, strict=True)]


@REVISE.handler
def revise_photographs(first: Attempt) -> None:
    run = Run.objects.select_related("output").filter(pk=first.job.parameters["run"]).first()
    if run is None:
        raise InputError("The photographs that this run was to revise have been deleted.")
    reviser = reviser_of(run)
    attempts, photographs = [], []
    for attempt in first.claim_batch(reviser.batch_size):
        if photograph := Stimulus.objects.filter(pk=attempt.job.parameters["photograph"]).first():
            attempts.append(attempt)
            photographs.append(photograph)
        else:
            attempt.fail("This photograph was deleted or replaced after the run began. Start a new run.")
    if not attempts:
        return

    def keep(attempt: Attempt, photograph: Stimulus, made: Future[Made]) -> None:
        with closing(connection), failing_on_error([attempt]):
            _store_set(attempt, run, photograph, made.result(), str(reviser.device))

    made = carry_out(run, photographs, first.report)
    # Encoding a set takes several times as long as a GPU takes to make it.
    with ThreadPoolExecutor(ENCODING_THREADS) as threads:
        list(threads.map(keep, attempts, photographs, made))


def _store_set(attempt: Attempt, run: Run, photograph: Stimulus, made: Made, device: str) -> None:
    with files.storing(run.output.project_id) as store:

        def stimulus(condition: str, image: Image.Image, **fields: Any) -> Stimulus:
            return store_stimulus(
                store,
                source=encode_png(image),
                suffix=".png",
                image=image,
                collection=run.output,
                condition=condition,
                parent=photograph,
                credit=photograph.credit,
                **fields,
            )

        stimuli, results = [stimulus(ORIGINAL, made.original)], []
        for condition, revised in made.results.items():
            result = store_result(store, run, photograph, condition, revised)
            recipe = {
                "settings": run.recipe,
                "seed": run.seed,
                "device": device,
                "loss2_before": revised.measures.loss2_before,
                "loss2_after": revised.measures.loss2_after,
            }
            result.stimulus = stimulus(
                condition, Image.fromarray(revised.image), recipe=recipe, note=result.note
            )
            stimuli.append(result.stimulus)
            results.append(result)
        flags = [f"{result.condition} {flag}." for result in results for flag in result.flags]
        note = " ".join([HELD_BACK, *flags]) if flags else ""
        with transaction.atomic():
            run.output.lock()
            with attempt.finishing():
                _save_set(run.output, attempt.job.label, stimuli, note)
                Result.objects.bulk_create(results)


def _save_set(output: Collection, label: str, stimuli: list[Stimulus], note: str) -> None:
    """An upload to the run's collection may have taken the set's name, or an image's."""

    def file_names(name: str) -> list[str]:
        return [f"{name}/{member.condition}.png" for member in stimuli]

    def is_taken(name: str) -> bool:
        rivals = (output.sets.filter(name=name), output.stimuli.filter(name__in=file_names(name)))
        return any(each.exists() for each in rivals)

    name = first_free(label, numbered=lambda number: f"{label} ({number})", is_taken=is_taken)
    faults = {StimulusSet.AS_A_WHOLE: note} if note else {}
    stimulus_set = output.sets.create(name=name, dropped=bool(note), note=note, faults=faults)
    for member, file_name in zip(stimuli, file_names(name), strict=True):
        member.set, member.name = stimulus_set, file_name
    Stimulus.objects.bulk_create(stimuli)
