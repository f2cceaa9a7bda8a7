from django.db import migrations

_EXCLUDED = "SELECT annotation_id FROM stumper_vote WHERE excluded"
_COUNT = "SELECT COUNT(*) FROM task_completion WHERE task_id = task.id AND"


class Migration(migrations.Migration):
    """Label Studio's copy of an excluded vote becomes a skipped annotation."""

    dependencies = [
        ("stumper", "0009_managers"),
        ("tasks", "0060_add_allow_skip_to_task"),
    ]

    operations = [
        migrations.RunSQL(
            [
                f"UPDATE task_completion SET was_cancelled = TRUE WHERE id IN ({_EXCLUDED})",
                f"UPDATE task SET total_annotations = ({_COUNT} NOT was_cancelled), "
                f"cancelled_annotations = ({_COUNT} was_cancelled) "
                f"WHERE id IN (SELECT task_id FROM task_completion WHERE id IN ({_EXCLUDED}))",
            ],
            migrations.RunSQL.noop,
        ),
    ]
