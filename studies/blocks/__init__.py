"""The kinds of block. Those with trials also have a module in static/participant/tasks."""

from studies.blocks.base import BlockType
from studies.blocks.pages import Consent, Debriefing, Instructions
from studies.blocks.questionnaire import QUESTIONNAIRE
from studies.blocks.ranking import RANKING
from studies.blocks.rating import RATING
from studies.blocks.screening import SCREENING

TYPES: dict[str, BlockType] = {
    type_.kind: type_
    for type_ in (Consent(), SCREENING, Instructions(), RANKING, RATING, QUESTIONNAIRE, Debriefing())
}
