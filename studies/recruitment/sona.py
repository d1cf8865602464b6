"""SONA. The server grants the credit, since the browser's way would show participants the credit token."""

import re
from dataclasses import replace
from datetime import timedelta
from urllib.parse import parse_qs, urlencode, urljoin, urlsplit
from xml.etree import ElementTree

from django import forms
from django.db.models import QuerySet
from django.utils import timezone

from cogsite.errors import InputError
from cogsite.jobs.attempts import Attempt
from cogsite.jobs.models import Job
from cogsite.jobs.queues import JobKind, chore, retry
from studies.models import Participant, Study
from studies.recruitment.base import WRITE, Exit, Platform, address_field

GRANT_CREDIT = JobKind("sona_credit")
# The server calls no other host, whatever a researcher pastes.
HOST = re.compile(r"[a-z0-9-]+\.sona-systems\.com")
# The pause doubles each time, so that the tries span about a day.
FIRST_PAUSE = timedelta(seconds=20)
MAX_TRIES = 13


class SonaForm(forms.Form):
    completion_url = address_field(
        label="Completion URL", help_text="Either of the two that SONA shows on the study’s page."
    )

    def clean_completion_url(self) -> str:
        url = self.cleaned_data["completion_url"]
        parts = urlsplit(url)
        if not HOST.fullmatch(parts.netloc.lower()):
            raise forms.ValidationError("The address must be on your school’s site at sona-systems.com.")
        if not {"experiment_id", "credit_token"} <= parse_qs(parts.query).keys():
            raise forms.ValidationError("The address must have an experiment_id and a credit_token.")
        return url


class Sona(Platform):
    key = "sona"
    label = "SONA"
    parameter = "survey_code"
    query = "?survey_code=%SURVEY_CODE%"
    form = SonaForm

    def is_well_formed(self, external_id: str) -> bool:
        return bool(re.fullmatch(r"[1-9][0-9]{1,6}", external_id))

    def on_finish(self, participant: Participant) -> None:
        if participant.payment == Participant.Payment.WITHHOLD:
            return
        # Credit is for taking part, so nothing waits for a review.
        participant.payment = Participant.Payment.PAY
        participant.save(update_fields=["payment"])
        GRANT_CREDIT.enqueue(participant.job_subject, participant=participant.pk)

    def exit(self, participant: Participant) -> Exit:
        code, job = participant.code_given, credit_jobs(participant).last()
        if not job:
            return replace(self.way_back(participant.study, WRITE), code=code)
        if job.state == Job.State.DONE:
            return Exit(code, self.home(participant.study), "granted")
        if job.state == Job.State.FAILED or job.attempt > 1:
            return Exit(code, _url(participant, "webstudy_credit.aspx"), "failed")
        return Exit(code, credit="pending")

    def home(self, study: Study) -> str:
        return urljoin(study.recruitment["completion_url"], "/")


def credit_jobs(participant: Participant) -> QuerySet[Job]:
    return Job.objects.filter(subject=participant.job_subject, kind=GRANT_CREDIT.name)


@GRANT_CREDIT.handler
def grant_credit(attempt: Attempt) -> None:
    import httpx

    participant = Participant.objects.get(pk=attempt.job.parameters["participant"])
    # The messages leave out httpx's own, which hold the address and so the credit token.
    try:
        reply = httpx.get(_url(participant, "services/SonaAPI.svc/WebstudyCredit"), timeout=10)
        answer = ElementTree.fromstring(reply.raise_for_status().content)
    except (httpx.HTTPError, ElementTree.ParseError) as error:
        raise InputError(f"SONA gave no usable answer ({type(error).__name__}).") from None
    if answer.findtext(".//{*}credit_status") != "G":
        said = " ".join(text for errors in answer.iterfind(".//{*}Errors") for text in errors.itertext())
        raise InputError(f"SONA did not grant the credit: {' '.join(said.split())[:300]}")
    with attempt.finishing():
        pass


@chore
def retry_credits() -> None:
    failed = Job.objects.filter(state=Job.State.FAILED, kind=GRANT_CREDIT.name, attempt__lt=MAX_TRIES)
    now = timezone.now()
    due = [
        job.pk
        for job in failed
        if job.finished_at and job.finished_at + FIRST_PAUSE * 2 ** (job.attempt - 1) < now
    ]
    if due:
        retry(failed.filter(pk__in=due))


def _url(participant: Participant, path: str) -> str:
    pasted = urlsplit(participant.study.recruitment["completion_url"])
    given = parse_qs(pasted.query)
    query = {name: given[name][0] for name in ("experiment_id", "credit_token")}
    query["survey_code"] = participant.external_id
    return f"{pasted.scheme}://{pasted.netloc}/{path}?{urlencode(query)}"
