"""Work out whose answers the stored reports, data sets, models and predictors rest on."""

import csv
import hashlib
import io
import json
import re
from contextlib import suppress
from typing import Any

from django.core.files.storage import default_storage
from django.db import migrations
from django.db.models import Q

# How a study's history words an erasure and an override.
CHANGES_WHO_COUNTS = Q(text__startswith="Erased a participant") | Q(
    text__regex=r"^\w+: (include the answers|exclude the answers|as the rules decide)\."
)


def fill(apps: Any, schema_editor: Any) -> None:
    analyses, datasets, jobs = (
        apps.get_model(*label).objects
        for label in (("analysis", "Analysis"), ("analysis", "Dataset"), ("jobs", "Job"))
    )
    for dataset in datasets.exclude(study=None):
        source = _from_history(dataset, jobs) | {"block": _block_of(dataset), "data_set": dataset.name}
        datasets.filter(pk=dataset.pk).update(sources=[source])
    first_seen: dict[bytes, str] = {}
    for analysis in analyses.order_by("pk").iterator(50):
        if not analysis.study_id:
            sources = [source for each in _made_from(analysis) for source in each.sources]
        elif analysis.inputs or analysis.results:
            sources = [_of_report(analysis, jobs, first_seen) | {"block": analysis.parameters["block"]}]
        else:
            continue
        analyses.filter(pk=analysis.pk).update(sources=sources)


def _participants(result: Any) -> Any:
    return result.study.participants.filter(kind="simulated" if result.simulated else "real")


def _from_history(result: Any, jobs: Any) -> dict[str, Any]:
    """Those who count now, which is exact only if nothing has happened since."""
    made, participants = result.created_at, _participants(result)
    counting = participants.filter(state="finished", holds_place=True, finished_at__lte=made)
    since = [
        participants.filter(finished_at__gt=made),
        result.study.changes.filter(CHANGES_WHO_COUNTS, at__gt=made),
        jobs.filter(kind="compare_raters", subject=f"study:{result.study_id}", finished_at__gt=made),
    ]
    return {
        "study": result.study_id,
        "simulated": result.simulated,
        "taken_at": made.isoformat(),
        "included": list(counting.values_list("pk", flat=True)),
        "inexact": any(each.exists() for each in since) or not counting.exists(),
    }


def _of_report(report: Any, jobs: Any, first_seen: dict[bytes, str]) -> dict[str, Any]:
    source, participants = _from_history(report, jobs), _participants(report)
    keys = dict(participants.values_list("code", "pk"))
    if not (table := b"".join(map(_read, report.inputs.values()))):
        excluded = participants.filter(state="finished", holds_place=False, excluded=True)
        return source | {"excluded": list(excluded.values_list("pk", flat=True)), "others": [*keys.values()]}
    statuses = {row["participant"]: row["status"] for row in csv.DictReader(io.StringIO(table.decode()))}
    groups: dict[str, list[int]] = {"included": [], "excluded": [], "others": []}
    for code in statuses.keys() & keys.keys():
        groups[{"complete": "included", "excluded": "excluded"}.get(statuses[code], "others")].append(
            keys[code]
        )
    # A repeat holds a copy of an earlier report's table.
    taken_at = first_seen.setdefault(hashlib.sha256(table).digest(), source["taken_at"])
    return source | groups | {"taken_at": taken_at, "inexact": not statuses.keys() <= keys.keys()}


def _block_of(dataset: Any) -> int | None:
    blocks = dataset.study.blocks.filter(kind="rating")
    if blocks.count() > 1:
        positions = re.findall(r", block (\d{1,4})\b", dataset.name)
        blocks = blocks.filter(position__in=positions[-1:])
    return blocks.values_list("pk", flat=True).first()


def _made_from(analysis: Any) -> Any:
    parameters, project = analysis.parameters, analysis.project
    # One made later can only have taken the name of one that was deleted.
    datasets = project.datasets.filter(created_at__lte=analysis.created_at)
    predictors = project.analyses.filter(kind="predictor", pk__lt=analysis.pk)
    match analysis.kind:
        case "fuse" | "efa" | "sem":
            return datasets.filter(name__in=parameters["data_sets"])
        case "from_attributes":
            tables = filter(None, map(_read, analysis.inputs.values()))
            return datasets.filter(name__in=[json.loads(table)["name"] for table in tables])
        case "predictor":
            return datasets.filter(pk=parameters.get("dataset", 0))
        case "predictions":
            return predictors.filter(pk=parameters["predictor"])
        case "scoring":
            return predictors.filter(title__in=parameters["predictors"])
    return []


def _read(stored: str) -> bytes:
    """A lost file must not stop the upgrade."""
    with suppress(FileNotFoundError), default_storage.open(stored) as file:
        return file.read()
    return b""


class Migration(migrations.Migration):
    dependencies = [("analysis", "0002_sources"), ("studies", "0002_lossless_copies_and_sizes")]

    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]
