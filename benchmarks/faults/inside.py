"""What the fault harness does inside the installation, through `cogsite shell`."""

import random
import secrets
from collections import Counter
from typing import Any

from django.core.files.storage import default_storage
from django.db.models import Count, Sum
from PIL import Image

from cogsite.jobs import queues
from cogsite.jobs.models import Job
from revision.engine.recipe import make_recipe
from revision.models import Run
from revision.runs import start_run
from studies.models import Collection, Project, Response, Slot, Stimulus, Trial, Upload
from studies.stimuli.uploads.importing import start_upload
from tests.support.builders import encoded, make_images, make_sets, open_study, upload

SETS = 10
UPLOADS, IMAGES_PER_UPLOAD = 4, 15
PHOTOGRAPHS_PER_RUN = 3


def set_up() -> str:
    return open_study(make_sets(Project.objects.create(name="Faults"), SETS)).link_key


def queue_work(queue: str) -> None:
    project = Project.objects.get()
    if queue == queues.REVISION:
        photographs = project.collections.filter(name=f"{PHOTOGRAPHS_PER_RUN} images").first()
        source = photographs or make_images(project, PHOTOGRAPHS_PER_RUN)
        start_run(source=source, recipe=make_recipe(backbone="resnet18", steps=2))
        return
    for _ in range(UPLOADS):
        names = [f"{number}.png" for number in range(IMAGES_PER_UPLOAD)]
        images = [Image.frombytes("RGB", (16, 12), random.randbytes(576)) for _ in names]
        uploaded = [(name, upload(name, encoded(image))) for name, image in zip(names, images, strict=True)]
        start_upload(collection=Collection(project=project, name=secrets.token_hex(8)), uploaded=uploaded)


def retry_failed() -> list[str]:
    failed = Job.objects.filter(state=Job.State.FAILED)
    reasons = list(failed.values_list("error", flat=True))
    queues.retry(failed)
    return reasons


def stored_answers() -> list[Any]:
    columns = ("trial__participant__token", "trial__number", "answer", "response_ms")
    return list(Response.objects.values_list(*columns))


def faults_in_results() -> dict[str, int]:
    """Counts of things that would be wrong if some work had been done twice, or by half."""
    uploads = Upload.objects.annotate(images=Count("collection__stimuli"))
    triples = {run.pk: Counter(run.output.stimuli.values_list("set", flat=True)) for run in Run.objects.all()}
    names = [name for row in Stimulus.objects.values_list("source", "display", "thumbnail") for name in row]
    held = Trial.objects.filter(block__kind="ranking", participant__holds_place=True).count()
    return {
        "jobs not done": Job.objects.exclude(state=Job.State.DONE).count(),
        "uploads with too many or too few images": uploads.exclude(images=IMAGES_PER_UPLOAD).count(),
        "runs without exactly one triple per photograph": sum(
            list(sizes.values()) != [3] * PHOTOGRAPHS_PER_RUN for sizes in triples.values()
        ),
        "images without their file": sum(not default_storage.exists(name) for name in names),
        "sets miscounted": abs(Slot.objects.aggregate(total=Sum("assigned"))["total"] - held),
    }
