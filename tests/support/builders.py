"""Small real images, collections and visitors for tests."""

import csv
import io
import itertools
import random
import zipfile
from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.urls import reverse
from django.utils import timezone
from PIL import Image

from analysis.models import Analysis
from analysis.prediction.jobs import TRAINING
from analysis.prediction.settings import PREDICTOR_FILE
from cogsite.demo import samples
from cogsite.jobs import attempts
from cogsite.jobs.models import Job
from studies import design
from studies.blocks import TYPES
from studies.blocks.base import SimulatedParticipant
from studies.copying.cloning import clone_study
from studies.exports import bundle
from studies.exports.answers import Selection
from studies.models import Participant, Response, Stimulus
from studies.participation import places
from studies.stimuli.images import store_stimulus
from studies.storage import files

TRIPLE = ("cog_plus", "original", "cog_minus")
# Each condition has its own colour, so that a test can tell from the pixels what was shown.
COLOURS = {"cog_plus": (220, 30, 30), "original": (30, 220, 30), "cog_minus": (30, 30, 220)}


def encoded(image, format="PNG"):
    data = io.BytesIO()
    image.save(data, format)
    return data.getvalue()


def picture(seed=0, size=(64, 48)):
    return encoded(Image.new("RGB", size, tuple(random.Random(seed).randbytes(3))))


def photograph(index):
    path, _ = list(samples.photographs())[index]
    return path


def zipped(members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def upload(name, content):
    return SimpleUploadedFile(name, content)


def _stimulus(store, colour, size, **fields):
    image = Image.new("RGB", size, colour)
    return store_stimulus(store, source=encoded(image), suffix=".png", image=image, **fields)


def make_sets(project, count, conditions=TRIPLE, size=(64, 48)):
    collection = project.collections.create(name=f"{count} sets")
    stimuli = []
    with files.storing(project.pk) as store:
        for number in range(count):
            stimulus_set = collection.sets.create(name=f"scene {number}")
            for index, condition in enumerate(conditions):
                colour = COLOURS.get(condition, (30 * index, 90, 90))
                place = {
                    "collection": collection,
                    "set": stimulus_set,
                    "condition": condition,
                    "lossless": True,
                }
                stimuli.append(_stimulus(store, colour, size, name=f"{number}/{condition}.png", **place))
    Stimulus.objects.bulk_create(stimuli)
    return collection


def make_images(project, count):
    collection = project.collections.create(name=f"{count} images")
    with files.storing(project.pk) as store:
        Stimulus.objects.bulk_create(
            _stimulus(store, (number, 90, 90), (64, 48), name=f"{number}.png", collection=collection)
            for number in range(count)
        )
    return collection


def copy_of(row, **changes):
    """Not yet saved."""
    values = {field.attname: getattr(row, field.attname) for field in row._meta.fields}
    return type(row)(**values | {"id": None} | changes)


def rating_study(collection, keys=("exciting",), target=None, **task):
    attributes = [attribute.snapshot() for attribute in collection.project.attributes.filter(key__in=keys)]
    task["attributes"] = attributes
    return design.create_task_study(
        "rating", collection=collection, name="Survey", task=task, by="", target=target
    )


def outdated_clone(project):
    """A clone's rating block, in its own order. The library has reworded one key and renamed another."""
    library = {each.key: each for each in project.attributes.all()}
    attributes = [library[key].snapshot() for key in ("funny", "exciting", "sharp")]
    study = design.create_task_study(
        "rating", collection=make_images(project, 1), name="Survey", task={"attributes": attributes}, by=""
    )
    Visitor(opened(study)).enrol()
    library["exciting"].question, library["sharp"].key = "Thrilling?", "crisp"
    for key in ("exciting", "sharp"):
        design.save_attribute(library[key], by="")
    return clone_study(study, by="").blocks.get(kind="rating")


def opened(study):
    design.set_state(study, "open", by="")
    return study


def open_study(collection, ranking=None, **fields):
    study = design.create_task_study(
        "ranking", collection=collection, name="Study", task=ranking, by="", **fields
    )
    return opened(study)


def run_jobs():
    while job := Job.objects.filter(state="queued").first():
        attempts.run(job.pk)


def finished(response):
    assert response.status_code == 302, response.context["form"].errors
    run_jobs()
    analysis = Analysis.objects.first()
    assert analysis.results, analysis.job.error
    return analysis


def stand_in_predictor(project, content=b"weights"):
    """Pages copy and send a predictor's file but never open it."""
    with files.storing(project.pk) as store:
        results = {PREDICTOR_FILE: store(content, ".safetensors"), "report.html": store(b"<p>", ".html")}
    return project.analyses.create(
        kind=TRAINING.name, title="Predictor", results=results, parameters={"targets": ["a"]}
    )


def stored_files():
    return {path for path in Path(settings.MEDIA_ROOT).rglob("*") if path.is_file()}


def exported(study, name, **selection):
    (table,) = [table for table in bundle.tables(Selection(study, **selection)) if table.name == name]
    return list(csv.DictReader(io.StringIO(b"".join(table.csv()).decode())))


def admin_url(obj, page, *args):
    return reverse(f"admin:{obj._meta.app_label}_{obj._meta.model_name}_{page}", args=[obj.pk, *args])


def go_idle(visitors):
    """They were last heard of an hour ago, and the sweeper has come by."""
    people = Participant.objects.filter(token__in=[visitor.session["token"] for visitor in visitors])
    then = timezone.now() - timedelta(hours=1)
    people.update(last_seen_at=then)
    Response.objects.filter(trial__participant__in=people).update(received_at=then)
    places.expire_idle()


def coverage_of(study):
    """How often the last block's slots are with real participants."""
    return set(study.blocks.last().slots.filter(pool="real").values_list("assigned", flat=True))


_visitors = itertools.count()


class Visitor:
    """Uses the participant API as the study's page does."""

    def __init__(self, study, **parameters):
        self.study = study
        self.parameters = parameters
        self.key = f"visitor-{next(_visitors):020}"
        self.session = {}

    @property
    def headers(self):
        return {"authorization": f"Bearer {self.session.get('token', '')}"}

    def call(self, method, url, body=None):
        return getattr(Client(), method)(url, body, content_type="application/json", headers=self.headers)

    def open_link(self, **more):
        body = {"browser_key": self.key, "parameters": self.parameters, **more}
        return self.call("post", reverse("participant-enrol", args=[self.study.link_key]), body)

    def enrol(self, consented=True, **more):
        self.session = self.open_link(consented=consented, **more).json()
        return self

    @property
    def refused(self):
        return self.session.get("refused")

    @property
    def row(self):
        return Participant.objects.get(token=self.session["token"])

    def answer(self, number, answer, response_ms=4000, **more):
        body = {"answer": answer, "response_ms": response_ms, **more}
        return self.call("put", reverse("participant-answer", args=[number]), body)

    def answer_all(self, instead=lambda trial: None, response_ms=None):
        """Answers like an attentive person, except where `instead` returns an answer."""
        rng = random.Random(self.key)
        person = SimulatedParticipant(rng, {}, 1, 0)
        for trial in self.row.trials.filter(response=None).order_by("number"):
            answer = instead(trial) or TYPES[trial.block.kind].simulate(trial, person)
            assert (
                self.answer(trial.number, answer, response_ms or rng.uniform(2000, 6000)).status_code == 200
            )
        # Lets the visit last as long as its answers claim.
        Participant.objects.filter(pk=self.row.pk).update(enrolled_at=timezone.now() - timedelta(minutes=10))
        return self

    def image(self, number, position):
        return self.call("get", reverse("participant-image", args=[number, position]))

    def finish(self):
        return self.call("post", reverse("participant-finish"), {})

    def withdraw(self):
        return self.call("post", reverse("participant-withdraw"), {"browser_key": self.key}).json()["erased"]

    def leave(self, outcome):
        return self.call(
            "post", reverse("participant-leave", args=[self.study.link_key]), {"outcome": outcome}
        ).json()

    def complete(self, *arguments, **options):
        self.exit = self.enrol().answer_all(*arguments, **options).finish().json()
        assert self.exit["outcome"]
        return self
