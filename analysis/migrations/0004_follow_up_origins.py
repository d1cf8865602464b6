"""A survey outlives its model, and remembers which columns it repeats and in which direction."""

import re
import unicodedata
from typing import Any

import django.db.models.deletion
from django.db import migrations, models


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


def find_origins(apps: Any, schema_editor: Any) -> None:
    """These surveys asked for each attribute by its name in the model."""
    for follow_up in apps.get_model("analysis", "FollowUp").objects.select_related("analysis"):
        used = [m for m in follow_up.analysis.parameters.get("mapping", []) if m["role"] != "left_out"]
        for key, name in follow_up.attributes.items():
            source = min(
                (match for match in used if _key(match["attribute"]) == _key(name)),
                key=lambda match: (_key(match["column"]) != _key(name), match["reversed"]),
                default={"data_set": "", "column": name, "reversed": False},
            )
            origin = {field: source[field] for field in ("data_set", "column", "reversed")}
            # A column that was renamed and reversed was asked for by the name of its opposite.
            origin["opposed"] = source["reversed"] and _key(source["column"]) != _key(name)
            follow_up.origins[key] = origin
        follow_up.save(update_fields=["origins"])


class Migration(migrations.Migration):
    dependencies = [("analysis", "0003_sources_of_earlier_results")]

    operations = [
        migrations.AddField(model_name="followup", name="origins", field=models.JSONField(default=dict)),
        migrations.AlterField(
            model_name="followup",
            name="analysis",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="follow_ups",
                to="analysis.analysis",
            ),
        ),
        migrations.RunPython(find_origins, migrations.RunPython.noop),
    ]
