"""Visits that enrolled as real but were tests, such as those of a platform's test accounts."""

from django.db import transaction
from django.db.models import QuerySet

from cogsite.errors import InputError
from studies import design
from studies.models import Participant, Study, TestMark
from studies.participation import coverage, places
from studies.quality.review import compare_again, settle

Kind = Participant.Kind


def marked(study: Study) -> QuerySet[TestMark]:
    return TestMark.objects.filter(participant__study=study).select_related("participant").order_by("pk")


@transaction.atomic
def mark(participant: Participant, *, reason: str, by: str) -> TestMark:
    study = design.lock_for(participant)
    if participant.kind != Kind.REAL:
        raise InputError(f"{participant} does not count as a real participant.")
    places.release(participant)
    participant.kind = Kind.TEST
    participant.save(update_fields=["kind"])
    design.record(study, f"{participant}: marked as a test. Reason: {reason}", by)
    design.thaw_if_unused(study)
    compare_again(study, Kind.REAL)
    places.follow_target(study)
    return TestMark.objects.create(participant=participant, reason=reason, by=by)


@transaction.atomic
def unmark(participant: Participant, *, by: str) -> None:
    """The visit is real again, and takes a place as anyone without one would."""
    study = design.lock_for(participant)
    if participant.kind != Kind.TEST:
        raise InputError(f"{participant} is not marked as a test.")
    if not participant.test_mark.design_stands or not (study.is_frozen or coverage.stock_is_current(study)):
        raise InputError("The study or its images have changed since this visit, so it must stay a test.")
    if study.participants.real().filter(platform=participant.platform, external_id=participant.external_id):
        raise InputError(
            "A real participant has enrolled with this ID since, so this visit must stay a test."
        )
    design.freeze(study)
    participant.test_mark.delete()
    participant.kind = Kind.REAL
    participant.save(update_fields=["kind"])
    settle(participant)
    design.record(study, f"{participant}: no longer marked as a test.", by)
    compare_again(study, Kind.REAL)
    places.follow_target(study)
