from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("stumper_modality", "0006_steering"),
    ]

    operations = [
        migrations.AddField(
            model_name="output",
            name="omitted",
            field=models.JSONField(default=dict),
        ),
    ]
