"""The sample project: the paper's ranking study, a rating survey, and a simulated fusion."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from tqdm import tqdm

from analysis.datasets.storage import save_dataset
from analysis.fusion.jobs import FUSE, models_of, start_model
from analysis.models import Analysis
from analysis.results.downloads import Handout
from analysis.results.study_reports import start_study_reports
from cogsite.demo import samples
from cogsite.errors import InputError
from cogsite.jobs.models import Job
from cogsite.jobs.queues import progress_of, retry
from revision.runs import start_run
from studies import design
from studies.exports.answers import Selection
from studies.exports.bundle import write_folder
from studies.models import Collection, Project, Study
from studies.participation.rehearsal import start_simulation
from studies.projects.access import create_project
from studies.quality.settings import FLAG, default_rules, rule_names
from studies.stimuli.images import store_stimulus
from studies.stimuli.imaging.decoding import decode
from studies.storage import files

RANKING_SLUG, RATING_SLUG = "demo-ranking", "demo-rating"
FUSION_FOLDER, FUSION_TITLE = "demo-fusion", "What makes a picture liked (simulated)"
RATED = ("interestingness", "natural_colour", "realism")
SIMULATED_PARTICIPANTS = 48
BY = "demo"
DEBRIEFING = """\
This survey shows what cogsite can ask. The photographs come with scikit-image and scikit-learn:

"""


@transaction.atomic
def set_up() -> list[Study]:
    """Make the project, or take up the one that an earlier demo left. The ranking study comes first."""
    if existing := list(Study.objects.filter(slug__in=[RANKING_SLUG, RATING_SLUG]).order_by("slug")):
        retry(_image_jobs(existing).filter(state=Job.State.FAILED))
        return existing
    project = create_project(
        name="Demo: easier and harder photographs",
        description="Each photograph is revised to be easier and harder to recognise. People rank the three.",
    )
    photographs = add_photographs(project)
    # People who try a demo click through it, and should still find their answers in the report.
    common: dict[str, Any] = {"by": BY, "rules": default_rules() | dict.fromkeys(rule_names(), FLAG)}
    attributes = [attribute.snapshot() for attribute in project.attributes.filter(key__in=RATED)]
    task = {"attributes": attributes, "attention_checks": 1}
    rating = design.create_task_study(
        "rating", collection=photographs, name="Demo rating", task=task, **common
    )
    design.add_block(rating, "questionnaire", {}, by=BY)
    credits = "\n".join(f"- {image.name}: {image.credit}" for image in photographs.stimuli.all())
    design.add_block(rating, "debriefing", {"text": DEBRIEFING + credits}, by=BY)
    _add_fusion(project)
    triples = start_run(source=photographs).output
    return [design.create_task_study("ranking", collection=triples, name="Demo ranking", **common), rating]


def open_when_ready(study: Study) -> bool:
    """Returns whether the study has left its draft state."""
    current = Study.objects.filter(pk=study.pk, state=Study.State.DRAFT).first()
    if current is None:
        return True
    if not design.problems(current):
        design.set_state(current, Study.State.OPEN, by=BY)
    return False


def run_to_the_end(out: Path, tick: Callable[[], None]) -> None:
    studies = set_up()
    _wait("Revising", _image_jobs(studies), tick)
    for study in studies:
        open_when_ready(study)
        job = start_simulation(study=study, participants=SIMULATED_PARTICIPANTS, effect="large", by=BY)
        _wait("Simulating", Job.objects.filter(subject=job.subject, pk__gte=job.pk), tick)
        write_folder(Selection(study, simulated=True), out / study.slug)
        for analysis in start_study_reports(study=study, simulated=True):
            _write_when_done(analysis, out / study.slug / "report", tick)
    if fusion := models_of(studies[0].project).filter(title=FUSION_TITLE).last():
        _write_when_done(fusion, out / FUSION_FOLDER, tick)


def add_photographs(project: Project) -> Collection:
    collection = project.collections.create(name="Sample photographs")
    with files.storing(project.pk) as store:
        for path, credit in samples.photographs():
            data = path.read_bytes()
            store_stimulus(
                store,
                source=data,
                suffix=path.suffix,
                image=decode(data).image,
                collection=collection,
                name=path.name,
                credit=credit,
            ).save()
    return collection


def _add_fusion(project: Project) -> None:
    from analysis.fusion.model_editing import paper_template
    from analysis.fusion.plan import Plan
    from analysis.fusion.simulated import simulated_data_sets

    plan = Plan(simulated_data_sets(), model=paper_template())
    for table in plan.data_sets:
        save_dataset(project, table)
    start_model(FUSE, plan, project=project, title=FUSION_TITLE, step="the paper’s structure")


def _image_jobs(studies: list[Study]) -> QuerySet[Job]:
    collections = Collection.objects.filter(blocks__study__in=studies)
    return Job.objects.filter(subject__in=[collection.job_subject for collection in collections])


def _write_when_done(analysis: Analysis, folder: Path, tick: Callable[[], None]) -> None:
    _wait("Analysing", analysis.jobs, tick)
    analysis.refresh_from_db()
    Handout(analysis).write_results(folder)


def _wait(label: str, jobs: QuerySet[Job], tick: Callable[[], None]) -> None:
    with tqdm(desc=label, total=100, bar_format="{l_bar}{bar}| {elapsed}", disable=None) as bar:
        while True:
            progress = progress_of(jobs)
            bar.update(round(100 * progress.fraction) - bar.n)
            if not progress.unfinished:
                break
            tick()
    if failed := jobs.filter(state=Job.State.FAILED).first():
        raise InputError(f"{label} failed: {failed.error}")
