"""Both analyses as jobs on a project's images. Only the functions that workers run import torch."""

import io
from collections.abc import Callable
from dataclasses import asdict, dataclass

from django.conf import settings as site_settings
from PIL import Image

from analysis.concepts.images import Group, check_group_size, network_view
from analysis.models import Analysis
from analysis.results.jobs import AnalysisKind, Files
from cogsite.errors import InputError
from cogsite.jobs.queues import REVISION
from revision.engine.concepts.settings import MarginalSettings
from studies.models import Collection, Stimulus
from studies.stimuli.imaging.decoding import decode
from studies.stimuli.imaging.encoding import encode_png
from studies.storage import files

IMAGE_FILE = "image.png"


@dataclass(frozen=True)
class Part:
    """One condition of a collection's sets, or with no condition its single images."""

    collection: Collection
    condition: str

    def __str__(self) -> str:
        return f"{self.collection}: {self.condition}" if self.condition else str(self.collection)

    def stimuli(self) -> dict[str, int]:
        """By name, which for a member of a set is the set's."""
        kept = self.collection.kept_stimuli.filter(condition=self.condition)
        return {set_name or name: pk for pk, name, set_name in kept.values_list("pk", "name", "set__name")}


def start_concepts(*, stimulus: Stimulus, regions: int, relu: str) -> Analysis:
    return CONCEPTS.start(
        project=stimulus.collection.project,
        title=f"Concepts in {stimulus}",
        parameters={
            "collection": stimulus.collection_id,
            "stimulus": stimulus.pk,
            "regions": regions,
            "relu": relu,
        },
    )


def start_marginals(*, images: Part, against: Part | None, settings: MarginalSettings) -> Analysis:
    """Two conditions of one collection are paired by set, and use the sets that have both."""
    parts = {"images": images, "against": against} if against else {"images": images}
    if images == against:
        raise InputError("Choose two different groups of images.")
    for part in parts.values():
        if part.collection.project_id != images.collection.project_id:
            raise InputError("Both collections must be in the same project.")
        part.collection.require_filled()
    paired = bool(
        against and against.collection == images.collection and images.condition and against.condition
    )
    members = {side: part.stimuli() for side, part in parts.items()}
    if paired:
        complete = members["images"].keys() & members["against"].keys()
        members = {side: {name: pks[name] for name in sorted(complete)} for side, pks in members.items()}
    labels = {side: part.condition if paired else str(part) for side, part in parts.items()}
    for side, label in labels.items():
        check_group_size(label, len(members[side]))
    return MARGINALS.start(
        project=images.collection.project,
        title=f"{images} against {labels.get('against', 'a blurred copy')}"[:500],
        parameters={
            "collection": images.collection.pk,
            "labels": labels,
            "stimuli": members,
            "paired": paired,
            "settings": asdict(settings),
        },
    )


def _picture(pk: int) -> Image.Image:
    stimulus = Stimulus.objects.filter(pk=pk).first()
    if stimulus is None:
        raise InputError("An image was deleted before this analysis could read it. Start a new analysis.")
    return decode(files.read(stimulus.source.name)).image


def _gather_image(analysis: Analysis) -> Files:
    return {IMAGE_FILE: encode_png(_picture(analysis.parameters["stimulus"]))}


def _gather_groups(analysis: Analysis) -> Files:
    def zipped(side: str, pks: dict[str, int]) -> bytes:
        return Group(side, {name: network_view(_picture(pk)) for name, pk in pks.items()}).zipped()

    return {f"{side}.zip": zipped(side, pks) for side, pks in analysis.parameters["stimuli"].items()}


def _concepts(analysis: Analysis, inputs: Files, report: Callable[[float], None]) -> Files:
    from analysis.concepts.decomposition import analyse_concepts

    return analyse_concepts(
        Image.open(io.BytesIO(inputs[IMAGE_FILE])),
        title=analysis.title,
        regions=analysis.parameters["regions"],
        relu=analysis.parameters["relu"],
        device=site_settings.COGSITE_DEVICE,
        on_progress=report,
    )


def _marginals(analysis: Analysis, inputs: Files, report: Callable[[float], None]) -> Files:
    from analysis.concepts.comparison import analyse_marginals

    labels = analysis.parameters["labels"]
    groups = {side: Group.unzipped(label, inputs[f"{side}.zip"]) for side, label in labels.items()}
    return analyse_marginals(
        groups["images"],
        groups.get("against"),
        paired=analysis.parameters["paired"],
        title=analysis.title,
        settings=MarginalSettings(**analysis.parameters["settings"]),
        device=site_settings.COGSITE_DEVICE,
        on_progress=report,
    )


CONCEPTS = AnalysisKind("concepts", "Concepts", _concepts, gather=_gather_image, queue=REVISION)
MARGINALS = AnalysisKind("marginals", "Marginals", _marginals, gather=_gather_groups, queue=REVISION)
