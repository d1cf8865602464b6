"""The answers of visits that were marked as tests. They outlive the design that they were given to."""

from typing import Any

from cogsite.common.bulk_delete import delete_in_bulk
from studies.blocks import TYPES
from studies.exports.table import timestamp
from studies.models import Participant, Study, TestMark


def answers_of(participant: Participant) -> list[dict[str, Any]]:
    """Each of anyone's trials, in words for the researcher."""
    if (mark := getattr(participant, "test_mark", None)) and not mark.design_stands:
        return mark.answers
    rows = []
    for trial in participant.trials.select_related("block__study", "response").order_by("number"):
        shown, answer = TYPES[trial.block.kind].summarise(trial)
        response = getattr(trial, "response", None)
        rows.append(
            {
                "block": trial.block.position,
                "trial": trial.number,
                "trial_kind": trial.kind,
                "shown": shown,
                "answer": answer,
                "response_ms": response and response.response_ms,
                "received_at": response and timestamp(response.received_at),
                "viewing": response and response.viewing,
            }
        )
    return rows


def set_aside(study: Study) -> None:
    """Call before the design changes, with the study's lock held."""
    for mark in TestMark.objects.filter(participant__study=study, answers__isnull=True):
        mark.answers = answers_of(mark.participant)
        mark.save(update_fields=["answers"])
        delete_in_bulk(mark.participant.trials.all())
