import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import studies.models.tables


class Migration(migrations.Migration):
    dependencies = [
        ("studies", "0005_hidden_projects"),
    ]

    operations = [
        migrations.CreateModel(
            name="HeldTable",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(default=studies.models.tables.new_key, max_length=32, unique=True)),
                ("name", models.CharField(max_length=255)),
                ("file", models.CharField(max_length=100)),
                ("entries", models.JSONField(default=dict)),
                ("account", models.JSONField(default=dict)),
                ("used_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="studies.project"
                    ),
                ),
            ],
        ),
    ]
