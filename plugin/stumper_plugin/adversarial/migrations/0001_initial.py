import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("stumper", "0001_initial"),
        ("stumper_crowd", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Attempt",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True,
                        primary_key=True,
                        serialize=False,
                        verbose_name="ID",
                    ),
                ),
                ("excluded", models.BooleanField(default=False)),
                ("number", models.PositiveSmallIntegerField()),
                ("question", models.TextField()),
                ("question_digest", models.CharField(max_length=64)),
                ("model", models.TextField()),
                ("model_version", models.TextField()),
                ("model_answer", models.TextField(blank=True)),
                (
                    "verdict",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("correct", "Correct"),
                            ("wrong", "Wrong"),
                            ("unsure", "Unsure"),
                        ],
                        max_length=8,
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "annotator",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="attempts",
                        to="stumper.annotator",
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="attempts",
                        to="stumper.item",
                    ),
                ),
                (
                    "round",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="attempts",
                        to="stumper.round",
                    ),
                ),
                (
                    "vote",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="attempts",
                        to="stumper.vote",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="BaseQuestion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True,
                        primary_key=True,
                        serialize=False,
                        verbose_name="ID",
                    ),
                ),
                ("key", models.CharField(max_length=64)),
                ("file_name", models.CharField(max_length=80)),
                ("question", models.TextField()),
                ("answers", models.JSONField()),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="base_questions",
                        to="stumper.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Claim",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True,
                        primary_key=True,
                        serialize=False,
                        verbose_name="ID",
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("confirmed", "Confirmed"),
                            ("refuted", "Refuted"),
                            ("dropped", "Dropped"),
                            ("excluded", "Excluded"),
                        ],
                        default="pending",
                        max_length=10,
                    ),
                ),
                ("label", models.TextField(blank=True)),
                ("tied", models.BooleanField(default=False)),
                ("split", models.CharField(blank=True, max_length=10)),
                ("drop_reasons", models.JSONField(default=list)),
                (
                    "attempt",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="claim",
                        to="stumper_adversarial.attempt",
                    ),
                ),
                (
                    "item",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="claim",
                        to="stumper.item",
                    ),
                ),
                (
                    "round",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="claims",
                        to="stumper.round",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ImageCheck",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True,
                        primary_key=True,
                        serialize=False,
                        verbose_name="ID",
                    ),
                ),
                ("question", models.TextField()),
                ("accepted", models.JSONField()),
                (
                    "claim",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="as_check",
                        to="stumper_adversarial.claim",
                    ),
                ),
                (
                    "known",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="on_image",
                        to="stumper_crowd.check",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ModelVersion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True,
                        primary_key=True,
                        serialize=False,
                        verbose_name="ID",
                    ),
                ),
                ("number", models.PositiveIntegerField(null=True)),
                ("model", models.TextField()),
                ("name", models.TextField()),
                ("stored", models.CharField(blank=True, max_length=32)),
                ("manifest", models.JSONField(default=dict)),
                ("whole_round", models.BooleanField(default=False)),
                ("snapshot", models.CharField(blank=True, max_length=64)),
                ("objection", models.TextField(blank=True)),
                ("live", models.BooleanField(default=False)),
                ("answers", models.JSONField(default=dict)),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="versions",
                        to="stumper.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="OutsideSet",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True,
                        primary_key=True,
                        serialize=False,
                        verbose_name="ID",
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                ("digest", models.CharField(max_length=64)),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="outside_sets",
                        to="stumper.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="OutsideQuestion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True,
                        primary_key=True,
                        serialize=False,
                        verbose_name="ID",
                    ),
                ),
                ("key", models.CharField(max_length=64)),
                ("file_name", models.CharField(max_length=80)),
                ("question", models.TextField()),
                ("answers", models.JSONField()),
                ("group", models.TextField(blank=True)),
                (
                    "owner",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="questions",
                        to="stumper_adversarial.outsideset",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="OutsideAnswers",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True,
                        primary_key=True,
                        serialize=False,
                        verbose_name="ID",
                    ),
                ),
                ("version", models.TextField()),
                ("through_round", models.PositiveIntegerField(null=True)),
                ("answers", models.JSONField(default=dict)),
                (
                    "owner",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="answered",
                        to="stumper_adversarial.outsideset",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Rewrite",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True,
                        primary_key=True,
                        serialize=False,
                        verbose_name="ID",
                    ),
                ),
                ("method", models.CharField(blank=True, max_length=20)),
                ("number", models.PositiveSmallIntegerField()),
                ("question", models.TextField()),
                ("model_answer", models.TextField(blank=True)),
                ("flipped", models.BooleanField()),
                ("withdrawn", models.BooleanField(default=False)),
                (
                    "attempt",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="rewrites",
                        to="stumper_adversarial.attempt",
                    ),
                ),
                (
                    "item",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="rewrite",
                        to="stumper.item",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="TypedQuestion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True,
                        primary_key=True,
                        serialize=False,
                        verbose_name="ID",
                    ),
                ),
                ("predicted", models.JSONField()),
                ("model_version", models.TextField()),
                (
                    "attempt",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="typed",
                        to="stumper_adversarial.attempt",
                    ),
                ),
                (
                    "item",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="typed",
                        to="stumper.item",
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="attempt",
            index=models.Index(fields=["round", "excluded", "verdict"], name="stumper_attempt_counts"),
        ),
        migrations.AddConstraint(
            model_name="attempt",
            constraint=models.UniqueConstraint(
                fields=("item", "annotator", "number"), name="stumper_attempt_number"
            ),
        ),
        migrations.AddConstraint(
            model_name="attempt",
            constraint=models.UniqueConstraint(
                fields=("item", "question_digest"), name="stumper_question_once"
            ),
        ),
        migrations.AddConstraint(
            model_name="basequestion",
            constraint=models.UniqueConstraint(fields=("study", "key"), name="stumper_base_question_once"),
        ),
        migrations.AddIndex(
            model_name="claim",
            index=models.Index(fields=["round", "status"], name="stumper_claim_counts"),
        ),
        migrations.AddConstraint(
            model_name="modelversion",
            constraint=models.UniqueConstraint(fields=("study", "number"), name="stumper_version_number"),
        ),
        migrations.AddConstraint(
            model_name="modelversion",
            constraint=models.UniqueConstraint(
                fields=("study", "model", "stored"), name="stumper_version_once"
            ),
        ),
        migrations.AddConstraint(
            model_name="modelversion",
            constraint=models.UniqueConstraint(
                condition=models.Q(("live", True)),
                fields=("study", "model"),
                name="stumper_one_live_version",
            ),
        ),
        migrations.AddConstraint(
            model_name="outsideset",
            constraint=models.UniqueConstraint(fields=("study", "name"), name="stumper_outside_set_name"),
        ),
        migrations.AddConstraint(
            model_name="outsidequestion",
            constraint=models.UniqueConstraint(fields=("owner", "key"), name="stumper_outside_question_once"),
        ),
        migrations.AddConstraint(
            model_name="outsideanswers",
            constraint=models.UniqueConstraint(
                fields=("owner", "version"), name="stumper_outside_answers_once"
            ),
        ),
        migrations.AddConstraint(
            model_name="rewrite",
            constraint=models.UniqueConstraint(
                fields=("attempt", "method", "number"), name="stumper_rewrite_once"
            ),
        ),
    ]
