from django.db import migrations, models

import studies.quality.settings


class Migration(migrations.Migration):
    dependencies = [
        ("studies", "0009_lossless_copies_of_earlier_uploads"),
    ]

    operations = [
        migrations.AlterField(
            model_name="flag",
            name="rule",
            field=models.CharField(choices=studies.quality.settings.rule_names, max_length=20),
        ),
    ]
