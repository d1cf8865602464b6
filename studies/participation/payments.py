"""Who is paid. That is decided apart from whose answers are used."""

from decimal import Decimal

from django.db import transaction
from django.db.models import QuerySet

from studies import design
from studies.models import Participant, Study

HELD_BACK = (Participant.Payment.REVIEW, Participant.Payment.WITHHOLD)


def payable(study: Study) -> QuerySet[Participant]:
    """Everyone who finished, whether included, excluded or surplus, unless payment was withheld."""
    return study.participants.real().filter(payment=Participant.Payment.PAY).order_by("pk")


def with_bonus(study: Study) -> QuerySet[Participant]:
    """Also those who are due nothing else, such as the screened out. A payment held back holds its bonus."""
    return study.participants.real().filter(bonus__gt=0).exclude(payment__in=HELD_BACK).order_by("pk")


def payee(participant: Participant) -> str:
    """Without an ID, someone is known by the code that their last page showed."""
    if participant.platform != Participant.ANONYMOUS:
        return participant.external_id
    return participant.completion_code if participant.finished_at else participant.code


@transaction.atomic
def decide(participant: Participant, *, payment: str, bonus: Decimal | None, by: str) -> None:
    study = design.lock_for(participant)
    participant.payment, participant.bonus = payment, bonus
    participant.save(update_fields=["payment", "bonus"])
    said = f"{participant}: {participant.get_payment_display().lower()}, bonus {bonus or 0}."
    design.record(study, said, by)


@transaction.atomic
def give_everyone_a_bonus(study: Study, *, bonus: Decimal, by: str) -> None:
    design.lock(study)
    count = payable(study).filter(bonus=None).update(bonus=bonus)
    design.record(study, f"Set a bonus of {bonus} for {count} participants who had none.", by)
