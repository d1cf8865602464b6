"""What the tables with a row per answer have in common."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from studies.models import Block, Participant, Participants, Response, Study

if TYPE_CHECKING:
    from studies.blocks.base import BlockType

WHO_COLUMNS = {
    "participant": "A random code for the participant.",
    "participant_kind": "real, or simulated: made up by cogsite to rehearse the study.",
    "included": "Whether the participant's answers count in the results.",
    "status": (
        "complete, excluded, surplus (finished without a place after the target was met), in_progress, "
        "dropped_out or screened_out."
    ),
}
BEFORE_COLUMNS = WHO_COLUMNS | {
    "block": "The block's position in the study.",
    "trial": "The screen's position among all that the participant saw, from 1.",
    "trial_kind": "main, practice, check or repeat. Results use main trials only.",
}
VIEWING_COLUMNS = {
    "viewport_width": "Width of the browser window's page area, in CSS pixels.",
    "viewport_height": "Its height.",
    "pixel_ratio": "Device pixels per CSS pixel.",
    "image_width": "Displayed width of the first image, in CSS pixels.",
    "image_height": "Its height.",
    "focus_losses": "How often the window lost focus during the trial.",
    "resumed": (
        "true if the page was reloaded or reopened at this trial, so that it may have been seen before."
    ),
    "input": "What the participant answered with: mouse, touch, pen or keyboard.",
}
AFTER_COLUMNS = {
    "passed": "For practice and checks: whether the answer was right.",
    "response_ms": "Milliseconds from the paint of the images to the answer.",
    "received_at": "When the server stored the answer, in UTC (ISO 8601).",
} | VIEWING_COLUMNS


@dataclass(frozen=True)
class Selection:
    """Whose answers to export. Real and simulated participants never share a file."""

    study: Study
    simulated: bool = False
    with_ids: bool = False
    # Only this block's answers, if given.
    block: Block | None = None

    @property
    def kind(self) -> str:
        return Participant.Kind.SIMULATED if self.simulated else Participant.Kind.REAL

    def participants(self) -> Participants:
        return self.study.participants.filter(kind=self.kind).order_by("pk")

    def blocks(self, kind: str) -> list[Block]:
        return [block for block in self.study.blocks.filter(kind=kind) if self.block in (None, block)]


class AnswerRow(NamedTuple):
    # The values of BEFORE_COLUMNS and AFTER_COLUMNS.
    before: list[Any]
    after: list[Any]
    block: int
    plan: dict[str, Any]
    answer: dict[str, Any]
    viewing: dict[str, Any]


def answer_rows(selection: Selection, type_: "BlockType") -> Iterator[AnswerRow]:
    positions = {block.pk: block.position for block in selection.blocks(type_.kind)}
    person = [f"trial__participant__{name}" for name in ("code", *Participant.STATUS_FIELDS)]
    trial = ["trial__block", "trial__number", "trial__kind", "trial__plan"]
    responses = (
        Response.objects.filter(
            trial__participant__study=selection.study,
            trial__participant__kind=selection.kind,
            trial__block__in=positions,
        )
        .order_by("trial")
        .values_list(*person, *trial, "answer", "response_ms", "received_at", "viewing")
    )
    who = str(selection.kind)
    for code, *state, block, number, kind, plan, answer, took, at, viewing in responses.iterator(2000):
        status = Participant.status_of(*state)
        before = [code, who, status == "complete", status, positions[block], number, kind]
        after = [type_.passed(plan, answer), took, at, *map(viewing.get, VIEWING_COLUMNS)]
        yield AnswerRow(before, after, positions[block], plan, answer, viewing)
