from studies.copying import admin
from studies.design.admin import blocks, examples, planner, studies
from studies.exports import admin as exports
from studies.participation.admin import participants, payments
from studies.projects.admin import attributes, projects, team
from studies.quality import admin as quality
from studies.recruitment import admin as recruitment
from studies.stimuli.admin import collections

__all__ = [
    "attributes",
    "blocks",
    "collections",
    "copying",
    "examples",
    "exports",
    "participants",
    "payments",
    "planner",
    "projects",
    "quality",
    "recruitment",
    "studies",
    "team",
]
