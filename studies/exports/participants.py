from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from cogsite.common.queries import count_of
from studies.exports.answers import WHO_COLUMNS, Selection
from studies.exports.table import Table
from studies.models import Flag, Incident, Participant, Trial

COLUMNS = WHO_COLUMNS | {
    "flags": "The quality rules that the participant met, with the reasons.",
    "override": "include or exclude, if a researcher overrode the rules.",
    "payment": "pay, review or withhold. Empty if the participant did not finish.",
    "bonus": "A bonus set by a researcher.",
    "completion_code": "The code that the participant was given at the end, if any.",
    "enrolled_at": "When the participant consented, in UTC (ISO 8601).",
    "finished_at": "When the participant finished, in UTC (ISO 8601).",
    "duration_s": "Seconds from consent to finish.",
    "utc_offset_minutes": "Minutes by which the participant's clock was ahead of UTC.",
    "trials_answered": "Screens answered, pages of text included.",
    "resumes": "How often the participant reloaded or came back.",
    "image_retries": "How often an image had to be fetched again.",
    "outcome": "How the visit ended, which decides the code: completed, failed_attention or screened_out.",
}
ID_COLUMNS = {
    "platform": "Where the participant came from.",
    "platform_id": "The participant's ID there. This can identify a person.",
    "platform_details": "The platform's other IDs for the visit.",
}


def participants_table(selection: Selection) -> Table:
    def rows() -> Iterator[list[Any]]:
        counted = selection.participants().annotate(
            answered=count_of(Trial.objects.exclude(response=None), "participant"),
            resumes=count_of(Incident.objects.filter(kind=Incident.Kind.RESUMED), "participant"),
            retries=count_of(Incident.objects.filter(kind=Incident.Kind.IMAGE_RETRY), "participant"),
        )
        flags = defaultdict(list)
        for flag in Flag.objects.filter(participant__in=selection.participants()).order_by("pk"):
            flags[flag.participant_id].append(f"{flag.rule}: {flag.reason}")
        for person in counted.iterator(2000):
            finished = person.finished_at
            row = [
                person.code,
                person.kind,
                person.included,
                person.status,
                " ".join(flags.get(person.pk, ())),
                person.use,
                person.payment,
                person.bonus,
                person.code_given,
                person.enrolled_at,
                finished,
                finished and round(person.duration_s or 0, 1),
                person.utc_offset_minutes,
                person.answered,
                person.resumes,
                person.retries,
                person.outcome,
            ]
            if selection.with_ids:
                row += [
                    person.platform,
                    None if person.platform == Participant.ANONYMOUS else person.external_id,
                ]
                details = sorted(person.platform_details.items())
                row.append(" ".join(f"{name}={value}" for name, value in details))
            yield row

    return Table("participants.csv", COLUMNS | (ID_COLUMNS if selection.with_ids else {}), rows)
