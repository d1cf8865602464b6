"""Store answers and finish. Both are committed before they are acknowledged, and harmless to repeat."""

import json
from typing import Any

from django.db import IntegrityError, connection, transaction
from django.utils import timezone

from cogsite.errors import InputError
from studies import design
from studies.blocks import TYPES
from studies.blocks.image_task import INSTRUCTED
from studies.models import Block, Participant, Response, Trial
from studies.participation import places
from studies.quality.review import review_finisher
from studies.quality.rules import Answers
from studies.recruitment import PLATFORMS, platform_of
from studies.recruitment.base import Outcome

# Below this length Prolific lets one failed attention check count; from it on, only two.
SHORT_STUDY_MINUTES = 5

# These two run for every answer, and building them with the ORM costs five times as much as running them.
FIND_TRIAL = """
    SELECT t.id, t.stimuli, t.plan, b.id, b.study_id, b.kind, b.settings, p.id, p.expired
    FROM studies_participant p
    JOIN studies_study s ON s.id = p.study_id AND s.state <> 'deleted'
    JOIN studies_trial t ON t.participant_id = p.id
    JOIN studies_block b ON b.id = t.block_id
    WHERE p.token = %s AND t.number = %s
"""
STORE_RESPONSE = """
    INSERT INTO studies_response (trial_id, answer, response_ms, viewing, received_at)
    VALUES (%s, %s, %s, %s, %s) ON CONFLICT DO NOTHING
"""


def find_trial(token: str, number: int) -> Trial | None:
    """With only what a block's type needs to show it and to check its answer. Asking ends an idle spell."""
    with connection.cursor() as cursor:
        cursor.execute(FIND_TRIAL, [token, number])
        if (row := cursor.fetchone()) is None:
            return None
    key, stimuli, plan, block_key, study_key, kind, settings, participant_key, expired = row
    block = Block(id=block_key, study_id=study_key, kind=kind, settings=json.loads(settings))
    trial = Trial(id=key, block=block, stimuli=json.loads(stimuli), plan=json.loads(plan))
    if expired:
        _welcome_back(Participant(id=participant_key, study_id=study_key))
    return trial


@transaction.atomic
def _welcome_back(participant: Participant) -> None:
    places.note_return(design.lock_for(participant), participant)


def record_answer(
    *, trial: Trial, answer: dict[str, Any], response_ms: float, viewing: dict[str, Any]
) -> bool:
    """The first answer to a trial stands. Returns whether that is this one."""
    cleaned = TYPES[trial.block.kind].clean_answer(trial, answer)
    viewing = {
        name: round(value, 2) if isinstance(value, float) else value for name, value in viewing.items()
    }
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    response_ms = round(response_ms, 2)
    row: list[Any] = [trial.pk, json.dumps(cleaned), response_ms, json.dumps(viewing), now]
    try:
        with connection.cursor() as cursor:
            cursor.execute(STORE_RESPONSE, row)
            return (
                cursor.rowcount == 1
                or Response.objects.filter(pk=trial.pk, answer=cleaned, response_ms=response_ms).exists()
            )
    except IntegrityError:
        raise InputError("This trial has just been erased.") from None


@transaction.atomic
def screen(participant: Participant) -> Participant:
    """End the visit of someone whom a block has screened out. Returns them as they now are."""
    study = design.lock_for(participant)
    types = {TYPES[block.kind] for block in study.ordered_blocks}
    if participant.state == Participant.State.STARTED and any(each.failed(participant) for each in types):
        participant.state, participant.outcome = Participant.State.SCREENED_OUT, Outcome.SCREENED_OUT
        participant.save(update_fields=["state", "outcome"])
        places.release(participant)
        places.follow_target(study)
    return participant


@transaction.atomic
def finish(participant: Participant) -> Participant:
    """End the visit, if it has not ended, and settle the code that the participant is given."""
    if screen(participant).state == Participant.State.STARTED:
        _complete(participant)
    # A code once given stands, so that the record is true whatever becomes of the study's settings.
    if not participant.code_given and (code := platform_of(participant).code_for(participant)):
        participant.code_given = code
        participant.save(update_fields=["code_given"])
    return participant


def _complete(participant: Participant) -> None:
    if participant.kind == Participant.Kind.TEST and not participant.test_mark.design_stands:
        raise InputError("The study has changed since this test began.")
    answers = Answers(participant)
    if not answers.complete:
        raise InputError("Some trials have no answer yet.")
    study = participant.study
    participant.state, participant.finished_at = Participant.State.FINISHED, timezone.now()
    short = (study.expected_minutes or SHORT_STUDY_MINUTES) < SHORT_STUDY_MINUTES
    if answers.checks(INSTRUCTED).count(False) >= (1 if short else 2):
        participant.outcome, payment = Outcome.FAILED_ATTENTION, Participant.Payment.REVIEW
    else:
        participant.outcome, payment = Outcome.COMPLETED, Participant.Payment.PAY
    participant.payment = participant.payment or payment
    participant.save(update_fields=["state", "finished_at", "outcome", "payment"])
    review_finisher(answers)
    if participant.kind in (Participant.Kind.REAL, Participant.Kind.TEST):
        PLATFORMS[study.platform].on_finish(participant)
        if study.target is not None or not participant.holds_place:
            places.follow_target(study)
