"""A project with all that grows large, at a multiple of the papers' size."""

import os
from dataclasses import dataclass

from benchmarks.site import installation

# isort: split
from django.contrib.auth.models import User

from analysis.datasets.attribute_table import AttributeTable
from analysis.datasets.storage import save_dataset
from analysis.fusion.jobs import FUSE, start_model
from analysis.fusion.plan import Plan
from analysis.models import Analysis, Dataset
from analysis.prediction.targets import MAX_IMAGES
from analysis.results.study_reports import start_study_reports
from benchmarks.fusion.coverage import random_fusion
from studies import design
from studies.models import Collection, Participant, Project, Stimulus, Study
from studies.participation.api import signed_tokens
from studies.projects.access import create_project
from studies.stimuli.imaging.decoding import decode
from studies.stimuli.imaging.encoding import encode_png
from studies.storage import files
from tests.support.builders import Visitor, copy_of, opened, rating_study, run_jobs, stand_in_predictor

SETS, PARTICIPANTS, REHEARSED, RATED_IMAGES = 120, 384, 48, 2000
# So many participants take each study, and the database copies them.
DISTINCT = 12
PREDICTOR_BYTES = 20_000_000


@dataclass(frozen=True)
class Rows:
    project: Project
    triples: Collection
    rated: Collection
    ranking: Study
    rating: Study
    draft: Study
    ratings: Dataset
    report: Analysis
    fused: Analysis
    predictor: Analysis


def build(owner: User, scale: int) -> Rows:
    project = create_project(name="Benchmark", owner=owner)
    triples = installation.make_sets(project, SETS * scale)
    with files.storing(project.pk) as store:
        for source in set(triples.stimuli.values_list("source", flat=True)):
            png = encode_png(decode(files.read(source)).image)
            triples.stimuli.filter(source=source).update(lossless=store(png, ".png"))
    rated, photograph = project.collections.create(name="Rated"), triples.stimuli.first()
    Stimulus.objects.bulk_create(
        copy_of(photograph, collection_id=rated.pk, set_id=None, condition="", name=f"a{number}.jpg")
        for number in range(RATED_IMAGES * scale)
    )
    ranking, draft = (
        design.create_task_study("ranking", collection=triples, name=name, by="")
        for name in ("Main", "Draft")
    )
    rating = rating_study(triples, ("exciting", "sharp", "realism"), screens=20)
    for study in (ranking, rating):
        _enrol(opened(study), scale, PARTICIPANTS)
    _enrol(
        draft,
        scale,
        REHEARSED,
        **{"pass": signed_tokens.sign(draft, signed_tokens.RehearsalToken(Participant.Kind.SIMULATED))},
    )
    for number in range(10 * scale):
        design.create_study(project=project, name=f"Pilot {number}", by="")
    (report,) = start_study_reports(study=ranking, simulated=False)
    fused, ratings = _fuse(project, scale)
    fused.follow_ups.create(study=rating, attributes={})
    run_jobs()
    assert not Analysis.objects.filter(results={}), "An analysis failed."
    predictor = stand_in_predictor(project, os.urandom(PREDICTOR_BYTES * min(scale, 5)))
    return Rows(project, triples, rated, ranking, rating, draft, ratings, report, fused, predictor)


def _enrol(study: Study, scale: int, people: int, **parameters: str) -> None:
    for _ in range(DISTINCT * scale):
        installation.copy_participant(Visitor(study, **parameters).complete().row, people // DISTINCT - 1)


def _fuse(project: Project, scale: int) -> tuple[Analysis, Dataset]:
    """A model of two tables, and a third with the rated images."""
    _, tables, text = random_fusion(0, scale)
    data_sets = [
        AttributeTable.from_means(name, table.round(3).add_prefix(name, axis="index"))
        for name, table in zip("ab", tables, strict=True)
    ]
    for each in data_sets:
        save_dataset(project, each)
    rated = AttributeTable.from_means("rated", data_sets[0].frame()[: min(RATED_IMAGES * scale, MAX_IMAGES)])
    fused = start_model(FUSE, Plan(data_sets, model=text), project=project, title="Fused", step="written")
    return fused, save_dataset(project, rated)
