"""Who has opened a study's link."""

import re
from collections.abc import Mapping

from studies.models import Participant, Study
from studies.recruitment import PLATFORMS
from studies.recruitment.base import Identity, PlainLink, Refused

MAX_ID_LENGTH = 128
# What a platform's template looks like when nothing was filled in.
PLACEHOLDER = re.compile(r"\{\{.*\}\}|%SURVEY_CODE%")


def identify(
    study: Study, parameters: Mapping[str, str], *, typed_id: str, browser_key: str, site: str
) -> Identity:
    own = PLATFORMS[study.platform]
    parameters = own.verified(study, parameters, site)
    # A plain link takes any platform's usual parameter, so that no ID is ever silently ignored.
    candidates = PLATFORMS.values() if isinstance(own, PlainLink) else [own]
    platform = next((each for each in candidates if parameters.get(each.parameter)), own)
    external_id = platform.normalise(parameters.get(platform.parameter, ""))
    named = [name for name in platform.detail_parameters if parameters.get(name)]
    details = {name: platform.normalise(parameters[name]) for name in named}
    if not external_id:
        if not own.needs_id(study):
            return Identity(Participant.Kind.REAL, Participant.ANONYMOUS, browser_key)
        external_id = own.normalise(typed_id)
        if not external_id or not own.is_well_formed(external_id):
            raise Refused("id_wrong" if typed_id else "id_needed")
    if max(map(len, [external_id, *details.values()])) > MAX_ID_LENGTH:
        raise Refused("bad_link")
    identity = Identity(Participant.Kind.REAL, platform.key, external_id, details)
    is_test = PLACEHOLDER.search(external_id) or own.is_test(external_id, details)
    return identity.as_preview(browser_key) if is_test else identity
