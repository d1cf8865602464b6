from django import forms

from studies.models import Participant, Study
from studies.recruitment.base import WRITE, Exit, Outcome, Platform, address_field

HOME_URL = "https://connect.cloudresearch.com/"


class ConnectForm(forms.Form):
    finish_url = address_field(
        label="Redirect URL", required=False, help_text="Paste it whole, as Connect gives it."
    )
    code = forms.CharField(label="Completion code", max_length=40, required=False)
    partial_url = address_field(
        label="Partial-complete URL",
        required=False,
        help_text="For people who are screened out or fail attention checks.",
    )

    def clean(self) -> None:
        if not self.errors and not (self.cleaned_data["finish_url"] or self.cleaned_data["code"]):
            raise forms.ValidationError("Give the project’s redirect URL or its completion code.")


class Connect(Platform):
    key = "connect"
    label = "CloudResearch Connect"
    parameter = "participantId"
    detail_parameters = ("assignmentId", "projectId")
    form = ConnectForm
    sends_replacements = True
    ids_name_accounts = True

    def code_for(self, participant: Participant) -> str:
        return participant.study.recruitment["code"] if _completes(participant) else ""

    def exit(self, participant: Participant) -> Exit:
        settings = participant.study.recruitment
        if participant.code_given or _completes(participant):
            return Exit(participant.code_given, settings["finish_url"])
        return Exit(url=url) if (url := settings["partial_url"]) else self.way_back(participant.study, WRITE)

    def home(self, study: Study) -> str:
        return HOME_URL


def _completes(participant: Participant) -> bool:
    has_partial_url = participant.study.recruitment["partial_url"]
    return participant.outcome == Outcome.COMPLETED or (
        participant.outcome == Outcome.FAILED_ATTENTION and not has_partial_url
    )
