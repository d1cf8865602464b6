"""Rehearse a study with simulated participants, who use the same API as browsers do."""

import random
from typing import TYPE_CHECKING, Any

from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse

from cogsite.errors import InputError
from cogsite.jobs.attempts import Attempt
from cogsite.jobs.models import Job
from cogsite.jobs.queues import JobKind, cancel
from studies import design
from studies.blocks import TYPES
from studies.blocks.base import SimulatedParticipant
from studies.models import Participant, Slot, Study, Trial
from studies.participation import coverage
from studies.participation.api import signed_tokens
from studies.stimuli.images import condition_order
from studies.storage.deletion import discard

if TYPE_CHECKING:
    from django.test import Client

SIMULATION = JobKind("simulation")
MAX_PARTICIPANTS = 5000
# Difference in log-worth between neighbouring conditions.
EFFECTS = {"none": 0.0, "small": 0.25, "large": 0.9}
# How much the effect varies from person to person, as a standard deviation around 1.
PERSON_VARIATION = 0.4


def simulations(study: Study) -> QuerySet[Job]:
    return Job.objects.filter(subject=study.job_subject, kind=SIMULATION.name).order_by("-pk")


@transaction.atomic
def start_simulation(*, study: Study, participants: int, effect: str = "none", seed: int = 0, by: str) -> Job:
    """Replace the study's simulated participants with new ones."""
    study = design.lock(study)
    if found := design.problems(study):
        raise InputError(" ".join(found))
    cancel(simulations(study))
    discard(study.participants.filter(kind=Participant.Kind.SIMULATED))
    coverage.stock(study, Participant.Kind.SIMULATED)
    design.record(study, f"Simulated {participants} participants (planted effect: {effect}).", by)
    return SIMULATION.enqueue(
        study.job_subject, study=study.pk, participants=participants, effect=effect, seed=seed
    )


@SIMULATION.handler
def simulate(attempt: Attempt) -> None:
    from django.test import Client

    parameters = attempt.job.parameters
    study = Study.objects.get(pk=parameters["study"])
    worths = _planted_worths(study, EFFECTS[parameters["effect"]])
    client = Client(headers={"host": "localhost"})
    for index in range(parameters["participants"]):
        attempt.report(index / parameters["participants"])
        rng = random.Random(f"{parameters['seed']}:{index}")
        # The same key on a second attempt resumes the same participant.
        key = f"simulated-{attempt.job.pk}-{index:010}"
        take_part(
            client,
            study,
            key,
            SimulatedParticipant(rng, worths, rng.gauss(1, PERSON_VARIATION), rng.gauss(0, PERSON_VARIATION)),
        )
    with attempt.finishing():
        pass


def take_part(client: "Client", study: Study, browser_key: str, person: SimulatedParticipant) -> None:
    token = ""

    def call(method: str, url: str, body: dict[str, Any]) -> Any:
        send = getattr(client, method)
        reply = send(url, body, content_type="application/json", headers={"authorization": f"Bearer {token}"})
        if reply.status_code != 200 or "refused" in reply.json():
            raise InputError("The study changed while it was being simulated. Simulate it again.")
        return reply.json()

    signed = signed_tokens.sign(study, signed_tokens.RehearsalToken(Participant.Kind.SIMULATED))
    enrolment = {"browser_key": browser_key, "parameters": {"pass": signed}, "consented": True}
    token = call("post", reverse("participant-enrol", args=[study.link_key]), enrolment)["token"]
    # The API hides conditions, so someone who is to prefer one has to look them up.
    trials = Trial.objects.filter(participant__token=token, response=None).select_related("block")
    for trial in trials.order_by("number"):
        answer = TYPES[trial.block.kind].simulate(trial, person)
        body = {"answer": answer, "response_ms": 5000 * person.rng.lognormvariate(0, 0.35)}
        call("put", reverse("participant-answer", args=[trial.number]), body)
    call("post", reverse("participant-finish"), {})


def _planted_worths(study: Study, step: float) -> dict[str, float]:
    slots = Slot.objects.filter(block__study=study, pool=Participant.Kind.SIMULATED)
    found = {
        condition for conditions in slots.values_list("conditions", flat=True) for condition in conditions
    }
    ordered = sorted(found - {""}, key=condition_order)
    return {condition: step * ((len(ordered) - 1) / 2 - rank) for rank, condition in enumerate(ordered)}
