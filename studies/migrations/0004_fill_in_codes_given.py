"""Work out which code each earlier participant was given, where the study's history leaves no doubt."""

from typing import Any

from django.db import migrations
from django.db.models import F


def fill_in(apps: Any, schema_editor: Any) -> None:
    for study in apps.get_model("studies", "Study").objects.all():
        if study.platform in ("link", "sona"):
            study.participants.filter(state="finished").update(code_given=F("completion_code"))
            continue
        changed = (
            study.changes.filter(text__startswith="Changed the recruitment settings").order_by("at").last()
        )
        since = changed.at if changed else study.created_at
        people = study.participants.exclude(platform="anonymous")
        people = people.filter(finished_at__gte=since) | people.filter(enrolled_at__gte=since)
        for outcome, code in _codes(study.platform, study.recruitment).items():
            people.filter(outcome=outcome).update(code_given=code)
        study.participants.filter(platform="anonymous", state="finished").update(
            code_given=F("completion_code")
        )


def _codes(platform: str, settings: dict[str, str]) -> dict[str, str]:
    if platform == "connect":
        return {
            "completed": settings["code"],
            "failed_attention": "" if settings["partial_url"] else settings["code"],
        }
    return {
        "completed": settings["completed"],
        "failed_attention": settings["failed_attention"] or settings["completed"],
        "screened_out": settings["screened_out"],
    }


class Migration(migrations.Migration):
    dependencies = [("studies", "0003_test_marks_and_codes_given")]

    operations = [migrations.RunPython(fill_in, migrations.RunPython.noop)]
