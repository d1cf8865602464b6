from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("analysis", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="analysis",
            name="sources",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="dataset",
            name="sources",
            field=models.JSONField(default=list),
        ),
    ]
