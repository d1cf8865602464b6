"""What a deletion takes with it, in words for its confirmation page."""

from django.db.models import QuerySet

from cogsite.common.wording import counted
from studies.blocks import TYPES
from studies.models import Participant, Response, Study

ANSWERED = [kind for kind, type_ in TYPES.items() if type_.table_name]


def answers_in(studies: QuerySet[Study]) -> list[str]:
    people = Participant.objects.filter(study__in=studies, kind=Participant.Kind.REAL)
    answers = Response.objects.filter(trial__participant__in=people, trial__block__kind__in=ANSWERED).count()
    return [f"{counted(answers, 'answer')} from {counted(people.count(), 'real participant')}", "all reports"]
