"""The rows of `pages_project` that requests name."""

from pathlib import Path

from django.contrib.auth.models import User

from analysis.models import Analysis, Dataset
from analysis.sources import Source, to_stored
from cogsite.jobs.models import Job
from revision.models import Result, Run, Tryout
from studies import design, test_visits
from studies.access import Role, set_role
from studies.exports.answers import Selection
from studies.models import Collection, Participant, Project, Study, TestMark
from studies.simulation import start_simulation
from tests.builders import picture, zipped

# The id of the mark that `mark_a_test` makes.
MARK = 1


class Rows:
    def __init__(self, inputs: Path) -> None:
        self.inputs = inputs
        self.owner, self.colleague = User.objects.order_by("pk")
        self.project = Project.objects.get()
        self.triples, self.unused, self.photographs, self.revised, self.rated = (
            Collection.objects.get(name=name)
            for name in ("Triples", "Unused", "Photographs", "Revised", "Rated")
        )
        self.ranking, self.rating, self.draft = (
            Study.objects.get(name=name) for name in ("Ranking", "Survey", "Draft")
        )
        self.block = self.draft.blocks.get(kind="ranking")
        self.example = self.block.examples.get()
        self.attribute = self.project.attributes.earliest("pk")
        self.image, self.photograph = self.triples.stimuli.latest("pk"), self.photographs.stimuli.latest("pk")
        self.participant = self.ranking.participants.earliest("pk")
        self.run, self.tryout = Run.objects.get(), Tryout.objects.get()
        self.result = Result.objects.filter(tryout=None).earliest("pk")
        self.first, self.second, self.ratings, self.previewed = (
            Dataset.objects.get(name=name) for name in ("a", "b", "rated", "previewed")
        )
        self.report, self.rating_report, self.fused, self.edited, self.unlinked, self.predictor = (
            Analysis.objects.get(title=title)
            for title in ("Ranking", "Survey", "Fused", "Edited", "Unlinked", "Predictor")
        )

    def unfinish_run(self) -> None:
        self.revised.jobs.update(state=Job.State.QUEUED)

    def cancel_run(self) -> None:
        self.revised.jobs.update(state=Job.State.CANCELLED)

    def fail_report(self) -> None:
        self.report.jobs.update(state=Job.State.FAILED)

    def outdate_dataset(self) -> None:
        source = Source.of(Selection(self.rating, block=self.rating.blocks.get(kind="rating")), people=[])
        Dataset.objects.filter(pk=self.first.pk).update(study=self.rating, sources=to_stored(source))

    def offer_refit(self) -> None:
        Analysis.objects.filter(pk=self.fused.pk).update(summary=self.fused.summary | {"refit_offered": True})

    def open_draft(self) -> None:
        design.set_state(Study.objects.get(pk=self.draft.pk), Study.State.OPEN, by="")

    def simulate(self) -> None:
        start_simulation(study=self.draft, participants=1, by="")

    def add_colleague(self) -> None:
        set_role(self.project, username=self.colleague.username, role=Role.VIEWER)

    def mark_a_test(self) -> None:
        mark = test_visits.mark(Participant.objects.get(pk=self.participant.pk), reason="A colleague", by="")
        TestMark.objects.filter(pk=mark.pk).update(id=MARK)

    def zip_of_sets(self) -> Path:
        """As many sets as the project's triples, of tiny images."""
        target = self.inputs / "sets.zip"
        target.write_bytes(
            zipped({f"{n // 3}/{n % 3}.png": picture(n) for n in range(self.triples.stimuli.count())})
        )
        return target
