"""A worker's whole triple, from the stored upload to the stored set: time by stage, and peak memory.

python -m benchmarks.revision.worker --backbones vgg16 --count 17
python -m benchmarks.revision.worker --backbones vgg16 --count 3 --megapixels 50
"""

import argparse
import multiprocessing
import os
import resource
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import django
from PIL import Image

from benchmarks.revision.setup import announce, make_parser, photo_paths, recipe_for, verdict
from revision.engine.networks.devices import wait_for

MAX_GIGABYTES = 3
# The last runs in many threads at once, so it can add up to more than the time on the clock.
STAGES = {
    "edges, cones and likeness": "revision.engine.reviser:Reviser.batch_of",
    "optimise": "revision.engine.optimising.descent:Descent.follow",
    "edit at display size": "revision.engine.optimising.rendering:_finish",
    "check and loss curve": "revision.engine.optimising.batch:Batch.measure",
    "read and decode": "revision.revising:_original",
    "encode and store": "revision.runs:_store_set",
}


def set_up(options: argparse.Namespace, home: str) -> None:
    os.environ.update(
        COGSITE_HOME=home, COGSITE_DEVICE=options.device, DJANGO_SETTINGS_MODULE="cogsite.settings"
    )
    if options.weights_dir:
        os.environ["COGSITE_WEIGHTS"] = str(options.weights_dir)
    django.setup()


def add_photographs(options: argparse.Namespace, home: str) -> None:
    """In a process of its own, so that making large files does not count towards the worker's memory."""
    set_up(options, home)
    from django.core.management import call_command

    from studies.models import Project
    from studies.stimuli.images import store_stimulus
    from studies.stimuli.imaging.decoding import decode
    from studies.storage import files

    call_command("migrate", verbosity=0)
    source = Project.objects.create(name="Benchmark").collections.create(name="Photographs")
    paths = photo_paths(options.photos)
    if options.megapixels:
        targets = [Path(home) / f"large.{suffix}" for suffix in ("jpg", "png", "tiff")]
        paths = [enlarged(path, options.megapixels, target) for path, target in zip(cycle(paths), targets)]
    uploads = [(data := path.read_bytes(), path.suffix, decode(data).image) for path in paths]
    with files.storing(source.project_id) as store:
        for number, (data, suffix, image) in enumerate(islice(cycle(uploads), options.count)):
            store_stimulus(
                store, source=data, suffix=suffix, image=image, collection=source, name=str(number)
            ).save()


def enlarged(path: Path, megapixels: float, target: Path) -> Path:
    with Image.open(path) as image:
        scale = (megapixels * 1e6 / (image.width * image.height)) ** 0.5
        image.resize((round(scale * image.width), round(scale * image.height))).save(target, compress_level=1)
    return target


def time_stages(wait: Callable[[], None]) -> Counter[str]:
    seconds: Counter[str] = Counter()
    lock = threading.Lock()

    def timed(stage: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*args: Any, **options: Any) -> Any:
            started = time.perf_counter()
            result = function(*args, **options)
            wait()
            with lock:
                seconds.update({stage: time.perf_counter() - started})
            return result

        return call

    for stage, path in STAGES.items():
        owner, name = path.replace(":", ".").rsplit(".", 1)
        setattr(resolve_name(owner), name, timed(stage, resolve_name(path)))
    return seconds


def work(options: argparse.Namespace, home: str) -> bool:
    set_up(options, home)
    from cogsite.jobs import attempts
    from revision.plans import reviser_of
    from revision.runs import start_run
    from studies.models import Collection

    source = Collection.objects.get()
    runs = [start_run(source=source, recipe=recipe_for(name, options)) for name in options.backbones]
    device = reviser_of(runs[0]).device
    seconds, finished = time_stages(lambda: wait_for(device)), True
    for run in runs:
        announce(reviser_of(run))
        seconds.clear()
        started = time.perf_counter()
        for job in run.output.jobs.order_by("pk"):
            attempts.run(job.pk)
        whole = time.perf_counter() - started
        for stage, spent in [*((stage, seconds[stage]) for stage in STAGES), ("on the clock", whole)]:
            print(f"  {stage:28}{spent / options.count:8.3f} s a triple")
        finished &= verdict(f"{options.count} sets stored", run.output.sets.count() == options.count)
    # macOS counts bytes, and Linux kibibytes.
    peak = (
        resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    )
    return verdict(f"peak memory of {peak:.2f} GB, under {MAX_GIGABYTES}", peak < MAX_GIGABYTES) and finished


def main() -> int:
    parser = make_parser(__doc__)
    parser.add_argument("--count", type=int, default=120, help="photographs, repeating the folder's")
    parser.add_argument("--megapixels", type=float, help="enlarge them first, as JPEG, PNG and TIFF in turn")
    options = parser.parse_args()
    photo_paths(options.photos)
    with tempfile.TemporaryDirectory() as home:
        uploader = multiprocessing.get_context("spawn").Process(target=add_photographs, args=[options, home])
        uploader.start()
        uploader.join()
        return uploader.exitcode or int(not work(options, home))


if __name__ == "__main__":
    raise SystemExit(main())
