from studies.models.answers import (
    Departure,
    Erasure,
    Flag,
    Incident,
    Participant,
    Participants,
    Response,
    Slot,
    TestMark,
    Trial,
)
from studies.models.attributes import Attribute
from studies.models.design import Block, Change, Example, Study
from studies.models.images import Collection, Stimulus, StimulusSet, Upload
from studies.models.projects import Membership, Project
from studies.models.tables import HeldTable

__all__ = [
    "Attribute",
    "Block",
    "Change",
    "Collection",
    "Departure",
    "Erasure",
    "Example",
    "Flag",
    "HeldTable",
    "Incident",
    "Membership",
    "Participant",
    "Participants",
    "Project",
    "Response",
    "Slot",
    "Stimulus",
    "StimulusSet",
    "Study",
    "TestMark",
    "Trial",
    "Upload",
]
