"""Where participants come from, and where they go when they leave."""

from studies.models import Participant
from studies.recruitment.base import OwnPreview, PlainLink, Platform
from studies.recruitment.connect import Connect
from studies.recruitment.prolific import Prolific
from studies.recruitment.sona import Sona

PLATFORMS: dict[str, Platform] = {
    platform.key: platform for platform in (PlainLink(), Prolific(), Sona(), Connect())
}


def platform_of(participant: Participant) -> Platform:
    """Whose codes and addresses the participant leaves with."""
    made_up = participant.kind in (Participant.Kind.PREVIEW, Participant.Kind.SIMULATED)
    if made_up and participant.platform == Participant.ANONYMOUS:
        return OwnPreview()
    return PLATFORMS[participant.study.platform]
