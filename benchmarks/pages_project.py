"""A project with one of everything, at a multiple of the papers' size.

    python -m benchmarks.pages_project SCALE FOLDER

It is built in a process of its own, so that the pages are timed in one that has imported nothing for them.
"""

import os
import sys
from pathlib import Path
from typing import Any

from benchmarks import sites

# isort: split
import pandas as pd
from django.conf import settings
from django.contrib.auth.models import User
from django.core.files.storage import default_storage
from django.db.models import Model

from analysis.datasets import save_dataset
from analysis.fusion.data_sets import DataSet
from analysis.fusion.plan import Plan
from analysis.models import Analysis
from analysis.perception_jobs import FUSE, start_model
from analysis.prediction.jobs import TRAINING
from analysis.prediction.settings import PREDICTOR_FILE
from analysis.prediction.targets import MAX_IMAGES
from analysis.study_reports import start_study_reports
from benchmarks.fusion_coverage import random_fusion
from benchmarks.pages_snapshot import Snapshot
from cogsite import demo
from cogsite.jobs.models import Job
from revision.engine.recipe import make_recipe
from revision.models import Result
from revision.runs import start_run
from revision.tryouts import start_tryout
from studies import design, files
from studies.access import create_project
from studies.copying.packing import write_archive
from studies.exports.answers import Selection
from studies.exports.bundle import write_folder
from studies.imaging.decoding import decode
from studies.imaging.encoding import encode_png
from studies.models import Collection, Participant, Project, Stimulus, StimulusSet, Study
from studies.participant import passes
from studies.stimuli import PAPER_ORDER
from tests.builders import Visitor, opened, rating_study, run_jobs

SETS, PARTICIPANTS, REHEARSED, RATED_IMAGES = 120, 384, 48, 2000
# So many participants take each study, and the database copies them.
DISTINCT = 12
ASKED = ("exciting", "sharp", "realism")
PREDICTOR_BYTES = 20_000_000


def build(scale: int, inputs: Path) -> None:
    """`inputs` gets the files that are uploaded or given to commands."""
    owner = User.objects.create_superuser("researcher", password="the benchmark's password")
    User.objects.create_user("colleague")
    project = create_project(name="Benchmark", owner=owner)
    samples = demo.add_photographs(project)
    with files.storing(project.pk) as store:
        for stimulus in samples.stimuli.all():
            stimulus.lossless = store(encode_png(decode(files.read(stimulus.source.name)).image), ".png")
            stimulus.save()
    triples = _triples(samples, "Triples", SETS * scale)
    _triples(samples, "Unused", SETS * scale)
    _revise(_singles(samples, "Photographs", SETS * scale))
    _singles(samples, "Rated", RATED_IMAGES * scale)

    ranking = opened(design.create_task_study("ranking", collection=triples, name="Ranking", by=""))
    rating = opened(rating_study(triples, ASKED, screens=20))
    for study in (ranking, rating):
        _enrol(study, DISTINCT * scale, PARTICIPANTS // DISTINCT)
        start_study_reports(study=study, simulated=False)
        write_folder(Selection(study), inputs / study.slug)
    draft = design.create_task_study("ranking", collection=triples, name="Draft", by="")
    design.add_example(draft.blocks.last(), kind="practice", stimulus=triples.stimuli.first(), by="")
    rehearsal = {"pass": passes.sign(draft, passes.Pass(Participant.Kind.SIMULATED))}
    _enrol(draft, DISTINCT * scale, REHEARSED // DISTINCT, **rehearsal)
    for number in range(10 * scale):
        design.create_study(project=project, name=f"Pilot {number}", by="")

    fused = _fuse(project, scale, inputs)
    fused.follow_ups.create(study=rating, attributes={})
    _predictor(project, scale)
    _for_commands(ranking, triples, inputs)


def _copy(row: Model, **changes: Any) -> Any:
    values = {field.attname: getattr(row, field.attname) for field in row._meta.fields}
    return type(row)(**values | {"id": None} | changes)


def _own_files(stimulus: Stimulus) -> Stimulus:
    """Hard links, which cost a copy's time to read or delete and none to make."""
    names = {}
    for field in ("source", "display", "thumbnail", "lossless"):
        if old := getattr(stimulus, field).name:
            if old not in names:
                names[old] = old[: old.rindex("/") + 1] + os.urandom(16).hex() + Path(old).suffix
                os.link(default_storage.path(old), default_storage.path(names[old]))
            setattr(stimulus, field, names[old])
    return stimulus


def _singles(samples: Collection, name: str, count: int) -> Collection:
    """These share the samples' files."""
    collection, models = samples.project.collections.create(name=name), list(samples.stimuli.all())
    Stimulus.objects.bulk_create(
        _copy(models[n % len(models)], collection_id=collection.pk, name=f"a{n}.jpg") for n in range(count)
    )
    return collection


def _triples(samples: Collection, name: str, count: int) -> Collection:
    collection, models = samples.project.collections.create(name=name), list(samples.stimuli.all())
    sets = StimulusSet.objects.bulk_create(
        StimulusSet(collection=collection, name=f"set {n}") for n in range(count)
    )
    places = [(row, condition) for row in sets for condition in PAPER_ORDER]
    Stimulus.objects.bulk_create(
        _own_files(
            _copy(
                models[n % len(models)],
                collection_id=collection.pk,
                set_id=row.pk,
                condition=condition,
                name=f"{row}/{condition}",
            )
        )
        for n, (row, condition) in enumerate(places)
    )
    return collection


def _revise(photographs: Collection) -> None:
    """One photograph is revised, and the rest of the run's sets are copies of its set."""
    plan = {"recipe": make_recipe(backbone="resnet18", steps=1), "conditions": ["cog_plus", "cog_minus"]}
    output = start_run(source=photographs, name="Revised", **plan).output
    output.jobs.exclude(pk=output.jobs.earliest("pk").pk).update(state=Job.State.DONE, progress=1)
    start_tryout(source=photographs, seed=0, **plan)
    run_jobs()
    output.sets.update(dropped=False, note="")
    members = list(output.stimuli.select_related("result"))
    for photograph in photographs.stimuli.all()[1:]:
        row = output.sets.create(name=photograph.name)
        copies = Stimulus.objects.bulk_create(
            _copy(each, set_id=row.pk, parent_id=photograph.pk, name=f"{row}/{each.condition}.png")
            for each in members
        )
        Result.objects.bulk_create(
            _copy(member.result, stimulus_id=copy.pk, photograph_id=photograph.pk)
            for member, copy in zip(members, copies, strict=True)
            if hasattr(member, "result")
        )


def _enrol(study: Study, distinct: int, copies: int, **parameters: str) -> None:
    for _ in range(distinct):
        sites.copy_participant(Visitor(study, **parameters).complete().row, copies - 1)


def _fuse(project: Project, scale: int, inputs: Path) -> Analysis:
    _, tables, text = random_fusion(0, scale)
    (inputs / "model.txt").write_text(text)
    data_sets = []
    for name, table in zip("ab", tables, strict=True):
        table = table.round(3).set_axis([f"{name}{number}" for number in range(len(table))])
        table.to_csv(inputs / f"{name}.csv", index_label="image")
        data_sets.append(DataSet.from_means(name, table))
        save_dataset(project, data_sets[-1])
    first = data_sets[0].frame()
    rated = first[: min(RATED_IMAGES * scale, MAX_IMAGES)]
    rated.to_csv(inputs / "rated.csv", index_label="image")
    save_dataset(project, DataSet.from_means("rated", rated))
    save_dataset(project, DataSet.from_means("previewed", first), imported=False)
    (inputs / "a-model.txt").write_text("f =~ " + " + ".join(first.columns[:4]))

    def fit(title: str, plan: Plan, base: Analysis | None = None) -> Analysis:
        return start_model(FUSE, plan, project=project, title=title, step="written", base=base)

    fused = fit("Fused", Plan(data_sets, model=text))
    # Without what they share, some factors have no image in common.
    apart = [DataSet.from_means(each.name, _unshared(each.frame())) for each in data_sets]
    fit("Unlinked", Plan(apart, model=_unshared_model(apart)), fused)
    fit("Edited", Plan(data_sets, model=text + "s0_0 ~~ s1_0\n"), fused)
    run_jobs()
    assert not Analysis.objects.filter(results={}), list(Job.objects.exclude(error="").values_list("error"))
    return fused


def _unshared(table: pd.DataFrame) -> pd.DataFrame:
    return table[[name for name in table.columns if name[1] in "456" or name[0] != "s"]]


def _unshared_model(data_sets: list[DataSet]) -> str:
    names = sorted({attribute.name for each in data_sets for attribute in each.attributes})
    factors = {digit: [name for name in names if name[1] == digit] for digit in "026"}
    return "".join(f"f{digit} =~ {' + '.join(own)}\n" for digit, own in factors.items()) + "f6 ~ f0 + f2\n"


def _predictor(project: Project, scale: int) -> None:
    """Pages copy and send a predictor's file but never open it, so bytes of its size stand in for it."""
    with files.storing(project.pk) as store:
        results = {
            PREDICTOR_FILE: store(os.urandom(PREDICTOR_BYTES * min(scale, 5)), ".safetensors"),
            "report.html": store(b"<p>A stand-in.", ".html"),
        }
    project.analyses.create(
        kind=TRAINING.name, title="Predictor", results=results, parameters={"targets": ["s0_0"]}
    )


def _for_commands(study: Study, triples: Collection, inputs: Path) -> None:
    with (inputs / "study.zip").open("wb") as file:
        write_archive(study, file)
    lines = ["file,score"]
    for stimulus in triples.stimuli.all():
        path = inputs / "sets" / f"{stimulus.name}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        os.link(stimulus.lossless.path, path)
        lines.append(f"{stimulus.name}.png,{stimulus.pk % 7}")
    (inputs / "scores.csv").write_text("\n".join(lines))


if __name__ == "__main__":
    settings.ALLOWED_HOSTS.append("testserver")
    snapshot = Snapshot(Path(sys.argv[2]))
    snapshot.inputs.mkdir(parents=True, exist_ok=True)
    build(int(sys.argv[1]), snapshot.inputs)
    snapshot.save()
