import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("studies", "0002_lossless_copies_and_sizes"),
    ]

    operations = [
        migrations.CreateModel(
            name="TestMark",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("reason", models.CharField(max_length=500)),
                ("by", models.CharField(blank=True, max_length=150)),
                ("at", models.DateTimeField(auto_now_add=True)),
                ("answers", models.JSONField(null=True)),
            ],
        ),
        migrations.RemoveConstraint(
            model_name="participant",
            name="one_enrolment_per_person",
        ),
        migrations.AddField(
            model_name="participant",
            name="code_given",
            field=models.CharField(blank=True, max_length=40),
        ),
        migrations.AddField(
            model_name="participant",
            name="earned_place",
            field=models.BooleanField(default=False),
        ),
        migrations.AlterField(
            model_name="participant",
            name="kind",
            field=models.CharField(
                choices=[
                    ("real", "Real"),
                    ("simulated", "Simulated"),
                    ("preview", "Preview"),
                    ("test", "Test"),
                ],
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="slot",
            name="pool",
            field=models.CharField(
                choices=[
                    ("real", "Real"),
                    ("simulated", "Simulated"),
                    ("preview", "Preview"),
                    ("test", "Test"),
                ],
                max_length=10,
            ),
        ),
        migrations.AddIndex(
            model_name="participant",
            index=models.Index(
                fields=["study", "kind", "platform", "external_id"], name="studies_par_study_i_728d63_idx"
            ),
        ),
        migrations.AddConstraint(
            model_name="participant",
            constraint=models.UniqueConstraint(
                condition=models.Q(("kind", "test"), _negated=True),
                fields=("study", "kind", "platform", "external_id"),
                name="one_enrolment_per_person",
            ),
        ),
        migrations.AddField(
            model_name="testmark",
            name="participant",
            field=models.OneToOneField(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="test_mark",
                to="studies.participant",
            ),
        ),
    ]
