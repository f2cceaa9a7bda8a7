from typing import Any

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


def keep_managers(apps: Any, schema_editor: Any) -> None:
    """Until now, every member of an organisation but its annotators could manage its studies."""
    members = apps.get_model("organizations", "OrganizationMember").objects.filter(deleted_at=None)
    with_studies = apps.get_model("stumper", "Study").objects.values("organization_id")
    own = members.filter(user__email="manager@stumper.invalid").values("organization_id")
    annotators = apps.get_model("stumper", "Annotator").objects.values("user_id")
    of_stumper = models.Q(organization_id__in=with_studies) | models.Q(organization_id__in=own)
    found = members.filter(of_stumper).exclude(user_id__in=annotators).order_by("pk")
    # Someone in two organisations keeps the one that they work in.
    for member in (*found.filter(organization_id=models.F("user__active_organization")), *found):
        apps.get_model("stumper", "Manager").objects.get_or_create(
            user_id=member.user_id, defaults={"organization_id": member.organization_id}
        )


class Migration(migrations.Migration):
    dependencies = [
        ("stumper", "0008_discarded_files"),
        ("organizations", "0006_alter_organizationmember_deleted_at"),
        ("users", "0003_user_active_organization"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Manager",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("organization_id", models.IntegerField()),
                ("tokens_from", models.BigIntegerField(default=0)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "user",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.RunPython(keep_managers, migrations.RunPython.noop),
    ]
