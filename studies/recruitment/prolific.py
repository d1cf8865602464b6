import logging
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode, urlsplit

from django import forms

from studies.models import Participant, Study
from studies.recruitment.base import WRITE, Exit, Outcome, Platform, Refused

logger = logging.getLogger(__name__)

KEYS_URL = "https://api.prolific.com/.well-known/study/jwks.json"
ISSUER = "https://www.prolific.com"
SUBMISSIONS_URL = "https://app.prolific.com/submissions"
CLOCK_LEEWAY_S = 60
ID = re.compile(r"[0-9a-f]{24}")
# From a setting to the claim of a signed link that must equal it.
SIGNED_CLAIMS = {"signed_workspace_id": "workspace_id", "signed_study_id": "STUDY_ID"}


def _code(label: str, **options: Any) -> forms.RegexField:
    messages = {"invalid": "Give just the code, such as C1A2B3C4, without the address around it."}
    return forms.RegexField(
        r"^[\w-]+\Z", label=label, max_length=40, strip=True, error_messages=messages, **options
    )


def _id(label: str, help_text: str) -> forms.RegexField:
    messages = {"invalid": "Give just the ID: 24 digits and small letters, from the address in Prolific."}
    return forms.RegexField(
        rf"^{ID.pattern}\Z",
        label=label,
        help_text=help_text,
        required=False,
        strip=True,
        error_messages=messages,
    )


class ProlificForm(forms.Form):
    completed = _code("Code for finishing")
    no_consent = _code("Code for declining consent", required=False)
    incompatible_device = _code("Code for an unsuitable device", required=False)
    screened_out = _code("Code for being screened out", required=False)
    failed_attention = _code(
        "Code for failed attention checks",
        required=False,
        help_text="Given for two failures, or for one if the study is expected to take under 5 minutes.",
    )
    signed_workspace_id = _id(
        "Workspace ID, to admit only signed links",
        "Then nobody can make up an ID. Turn on “secure external URL” in Prolific first: only some "
        "workspaces have that feature, and without it everyone is turned away.",
    )
    signed_study_id = _id(
        "Or the ID of one Prolific study",
        "Stricter, but it turns away test participants and quota groups, whose studies have other IDs.",
    )

    def clean(self) -> None:
        if all(self.cleaned_data.get(name) for name in SIGNED_CLAIMS):
            raise forms.ValidationError("Give the workspace ID or the study ID, not both.")


class Prolific(Platform):
    key = "prolific"
    label = "Prolific"
    parameter = "PROLIFIC_PID"
    detail_parameters = ("STUDY_ID", "SESSION_ID")
    query = "?PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
    form = ProlificForm
    sends_replacements = True
    ids_name_accounts = True

    def verified(self, study: Study, parameters: Mapping[str, str], site: str) -> Mapping[str, str]:
        settings = study.recruitment
        expected = {claim: settings[name] for name, claim in SIGNED_CLAIMS.items() if settings.get(name)}
        if not expected:
            return parameters
        return _signed_parameters(parameters.get("prolific_token", ""), expected, site)

    def normalise(self, external_id: str) -> str:
        # Left by a slip in copying the placeholders, these would make every real visit look like a test.
        return external_id.lower().strip("{}% ")

    def is_well_formed(self, external_id: str) -> bool:
        return bool(ID.fullmatch(external_id))

    def is_test(self, external_id: str, details: Mapping[str, str]) -> bool:
        return not all(map(self.is_well_formed, [external_id, *details.values()]))

    def code_for(self, participant: Participant) -> str:
        codes = participant.study.recruitment
        return codes[participant.outcome] or (codes[Outcome.COMPLETED] if participant.finished_at else "")

    def exit(self, participant: Participant) -> Exit:
        return _handing_in(participant.code_given) or self.way_back(participant.study, WRITE)

    def exit_before_enrolling(self, study: Study, outcome: Outcome) -> Exit:
        return _handing_in(study.recruitment.get(outcome, "")) or self.way_back(study)

    def home(self, study: Study) -> str:
        return SUBMISSIONS_URL


def _handing_in(code: str) -> Exit | None:
    return Exit(code, f"{SUBMISSIONS_URL}/complete?{urlencode({'cc': code})}") if code else None


def _signed_parameters(token: str, expected: Mapping[str, str], site: str) -> Mapping[str, str]:
    import jwt

    from studies.recruitment.signing_keys import signing_keys

    try:
        claims = jwt.decode(
            token,
            signing_keys(KEYS_URL).key_for(token),
            algorithms=["RS256"],
            issuer=ISSUER,
            leeway=CLOCK_LEEWAY_S,
            # Prolific's audience may be the origin or the whole registered URL, so it is compared below.
            options={"require": ["exp", "aud"], "verify_aud": False},
        )
    except jwt.PyJWTError as error:
        logger.warning("Refused a Prolific link: %s", type(error).__name__)
        raise Refused("bad_link") from None
    audiences = claims["aud"] if isinstance(claims["aud"], list) else [claims["aud"]]
    signed = claims.get("prolific", {})
    origins = [urlsplit(url)[:2] for url in audiences]
    if urlsplit(site)[:2] not in origins or any(signed.get(name) != expected[name] for name in expected):
        logger.warning("Refused a Prolific link that was signed for another workspace, study or site")
        raise Refused("bad_link")
    if not signed.get("PROLIFIC_PID"):
        raise Refused("bad_link")
    return signed
