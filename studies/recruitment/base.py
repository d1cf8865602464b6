from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from django import forms
from django.core.validators import URLValidator

from studies.models import Participant, Study

# Advice to give a place back, and to ask the researchers about payment.
RETURN, WRITE = "advice_return", "advice_write"


class Refused(Exception):
    """Someone cannot enrol. `reason` is the key of the message that the browser shows."""

    def __init__(self, reason: str) -> None:
        self.reason = reason


class Outcome(StrEnum):
    COMPLETED = "completed"
    FAILED_ATTENTION = "failed_attention"
    SCREENED_OUT = "screened_out"
    NO_CONSENT = "no_consent"
    INCOMPATIBLE_DEVICE = "incompatible_device"


@dataclass(frozen=True)
class Identity:
    kind: str
    platform: str
    external_id: str
    # The platform's other IDs for this visit.
    details: dict[str, str] = field(default_factory=dict)

    def as_preview(self, browser_key: str) -> "Identity":
        # Keyed by the visit too, because a platform's previews can share an ID.
        visit = f"{self.external_id[:40]} {self.details.get('SESSION_ID', '')[:24]} {browser_key[:32]}"
        return Identity(Participant.Kind.PREVIEW, self.platform, visit, self.details)


@dataclass(frozen=True)
class Exit:
    """What a participant is given on leaving. It comes from the study's settings, never from the request."""

    code: str = ""
    url: str = ""
    # For platforms that are told by the server: pending, granted or failed.
    credit: str = ""
    # The key of the words that say what to do, where no code or address does it for them.
    advice: str = ""


def address_field(**options: Any) -> forms.URLField:
    return forms.URLField(
        max_length=1000, assume_scheme="https", validators=[URLValidator(["https"])], **options
    )


class Platform:
    key: str
    label: str
    # The query parameter that carries the participant's ID, and those that carry the visit's.
    parameter: str
    detail_parameters: tuple[str, ...] = ()
    # What the researcher registers with the platform, after the study's link.
    query = ""
    form: type[forms.Form]
    # Whether the platform counts places itself, and sends someone new for each who gives up.
    sends_replacements = False
    # Whether an ID belongs to one person for good.
    ids_name_accounts = False

    def needs_id(self, study: Study) -> bool:
        return True

    def verified(self, study: Study, parameters: Mapping[str, str], site: str) -> Mapping[str, str]:
        """The parameters that can be trusted as far as this study asks."""
        return parameters

    def normalise(self, external_id: str) -> str:
        return external_id

    def is_well_formed(self, external_id: str) -> bool:
        return True

    def is_test(self, external_id: str, details: Mapping[str, str]) -> bool:
        """Whether this looks like the platform's own preview."""
        return False

    def on_finish(self, participant: Participant) -> None:
        pass

    def code_for(self, participant: Participant) -> str:
        """What the study's settings give someone whose visit has ended."""
        return participant.completion_code if participant.finished_at else ""

    def exit(self, participant: Participant) -> Exit:
        raise NotImplementedError

    def exit_before_enrolling(self, study: Study, outcome: Outcome) -> Exit:
        return self.way_back(study)

    def home(self, study: Study) -> str:
        """The platform's own site, if there is one."""
        return ""

    def way_back(self, study: Study, advice: str = RETURN) -> Exit:
        """For someone who has nothing to hand in."""
        return Exit(url=url, advice=advice) if (url := self.home(study)) else Exit()


class PlainLinkForm(forms.Form):
    ask_for_id = forms.BooleanField(
        label="Ask for a participant ID when the link carries none",
        required=False,
        help_text=(
            "Needed where several people use one browser. To pass an ID, end the link with ?participant=ID"
        ),
    )
    finish_url = address_field(label="Page to go to at the end", required=False)


class PlainLink(Platform):
    key = "link"
    label = "Plain link"
    parameter = "participant"
    form = PlainLinkForm

    def needs_id(self, study: Study) -> bool:
        return study.recruitment.get("ask_for_id", False)

    def exit(self, participant: Participant) -> Exit:
        url = participant.study.recruitment.get("finish_url", "") if participant.finished_at else ""
        return Exit(participant.code_given, url)


class OwnPreview(Platform):
    """A preview link can be passed around, so it never yields the platform's code."""

    def exit(self, participant: Participant) -> Exit:
        return Exit(participant.code_given)
