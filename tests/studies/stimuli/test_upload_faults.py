"""Uploads that meet another worker, or run out of memory."""

import multiprocessing
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

import pytest
from django.db import connection
from django.utils import timezone

from cogsite.jobs import attempts, sweeper
from cogsite.jobs.models import Job
from revision.engine.recipe import make_recipe
from revision.runs import start_run
from studies.models import Stimulus
from studies.stimuli import images
from studies.stimuli.imaging import decoding
from studies.stimuli.uploads import importing
from tests.support.builders import make_images, picture, run_jobs, stored_files, upload, zipped

LARGE = (65, 48)


@pytest.fixture
def collection(project):
    return project.collections.create(name="Shared")


def queue(collection, members, layout="single"):
    uploaded = [("all.zip", upload("all.zip", zipped(members)))]
    return importing.start_upload(collection=collection, uploaded=uploaded, layout=layout)


def by_two_workers(*started):
    together = threading.Barrier(len(started), timeout=30)

    def work(each):
        with closing(connection):
            together.wait()
            attempts.run(each.job_id)

    with ThreadPoolExecutor(len(started)) as workers:
        list(workers.map(work, started))
    assert set(Job.objects.values_list("state", "error", "attempt")) == {("done", "", 1)}


@pytest.mark.parametrize("layout", ["single", "set_folders"])
def test_one_zip_twice_at_once_gives_each_image_once(collection, layout):
    before = stored_files()
    members = {f"scene {n // 2}/{n % 2}.png": picture(n) for n in range(30)}
    by_two_workers(queue(collection, members, layout), queue(collection, members, layout))
    assert sorted(collection.stimuli.values_list("name", flat=True)) == sorted(members)
    assert collection.kept_sets.count() == (0 if layout == "single" else 15)
    assert [each.problems for each in collection.uploads.all()] == [[], []]
    assert len(stored_files() - before) == 3 * len(members)


def test_other_images_of_the_same_names_at_once_are_all_kept(collection):
    by_two_workers(
        *(queue(collection, {f"{n}.png": picture(n + shift) for n in range(20)}) for shift in (0, 50))
    )
    assert collection.stimuli.values("name").distinct().count() == 40


def test_two_halves_of_the_same_sets_at_once_join_whatever_their_case(collection):
    first = {f"left/Scene {n}.png": picture(n) for n in range(15)}
    second = {f"right/scene {n}.png": picture(n + 50) for n in range(15)}
    by_two_workers(*(queue(collection, members, "condition_folders") for members in (first, second)))
    assert [row.stimuli.count() for row in collection.kept_sets] == [2] * 15


def test_a_revision_whose_name_an_upload_took_gets_another(project):
    recipe = make_recipe(backbone="resnet18", steps=1)
    output = start_run(source=make_images(project, 1), recipe=recipe, conditions=["cog_plus"]).output
    taking = queue(output, {"0/original.png": picture(1), "0/other.png": picture(2)}, "set_folders")
    attempts.run(taking.job_id)
    run_jobs()
    assert set(output.jobs.values_list("state", "error")) == {("done", "")}
    assert [(row.name, row.stimuli.count()) for row in output.sets.all()] == [("0", 2), ("0 (2)", 2)]


def fail_on_large(monkeypatch, module, function, fail):
    real = getattr(module, function)

    def failing(image, *arguments):
        if image.size == LARGE:
            fail()
        return real(image, *arguments)

    monkeypatch.setattr(module, function, failing)


@pytest.mark.parametrize("layout", ["single", "set_folders"])
@pytest.mark.parametrize("step", [(decoding, "_load_at_display_size"), (images, "encode_thumbnail")])
def test_an_image_that_exhausts_memory_is_named_and_the_rest_are_kept(collection, monkeypatch, layout, step):
    fail_on_large(monkeypatch, *step, lambda: bytearray(2**60))
    before = stored_files()
    queue(collection, {"s/a.png": picture(1), "s/b.png": picture(2, LARGE), "s/c.png": picture(3)}, layout)
    run_jobs()
    assert [image.name for image in collection.stimuli.all()] == ["s/a.png", "s/c.png"]
    assert "not enough memory" in dict(collection.uploads.get().problems)["s/b.png"]
    assert len(stored_files() - before) == 6


def test_images_over_which_the_system_kills_the_worker_are_named_too(collection, monkeypatch):
    def work():
        fail_on_large(
            monkeypatch, decoding, "_load_at_display_size", partial(signal.raise_signal, signal.SIGKILL)
        )
        run_jobs()

    sizes = {"a": (64, 48), "b": LARGE, "c": LARGE, "d": LARGE, "e": (64, 48)}
    queue(collection, {f"{name}.png": picture(name, size) for name, size in sizes.items()})
    while Job.objects.get().unfinished:
        connection.close()
        worker = multiprocessing.get_context("fork").Process(target=work)
        worker.start()
        worker.join()
        Job.objects.update(lease_expires_at=timezone.now())
        sweeper.requeue_abandoned()
    assert list(Stimulus.objects.values_list("name", flat=True)) == ["a.png", "e.png"]
    assert collection.uploads.get().problems == [[f"{name}.png", importing.KILLS_WORKERS] for name in "bcd"]
