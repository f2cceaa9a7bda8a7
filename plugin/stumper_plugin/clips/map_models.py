"""What a modality study stores of its map. A multimodal study reads those of its source."""

import uuid

from django.db import models

from stumper_plugin.clips.models import APP_LABEL, Instance
from stumper_plugin.models import Item, Study, Vote
from stumper_plugin.work_rows import WorkRow


class Run(models.Model):
    """One masked model's pass over the questions, or an upload of its probabilities."""

    uid = models.UUIDField(default=uuid.uuid4, unique=True)
    study = models.ForeignKey(Study, models.PROTECT, related_name="runs")
    # The settings that it depends on. Empty for an upload.
    recipe = models.JSONField(default=dict)
    version = models.TextField(blank=True)
    # By each half's model, the instances that it is fine-tuned on and must never score.
    trained = models.JSONField(default=dict)
    # Why it has stopped, until a manager starts it again.
    stopped = models.TextField(blank=True)
    # Whether a failure stopped it, and not a manager.
    failed = models.BooleanField(default=False)
    # Once it has been complete, its outputs replace those of earlier runs.
    complete = models.BooleanField(default=False, db_column="whole")

    class Meta:
        app_label = APP_LABEL


class Output(models.Model):
    """A model's probabilities for an instance's options, under each mask."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="outputs", db_index=False)
    instance = models.ForeignKey(Instance, models.CASCADE, related_name="outputs")
    model = models.CharField(max_length=200, blank=True)
    # This model's forests label the instance. Another's only learn from it.
    own = models.BooleanField()
    probabilities = models.JSONField()
    votes = models.JSONField(default=dict)
    # By modality, what the model did not get.
    omitted = models.JSONField(default=dict)

    class Meta:
        app_label = APP_LABEL
        constraints = [
            models.UniqueConstraint(fields=["run", "instance", "model"], name="stumper_output_once")
        ]


class Refit(WorkRow):
    """Whether a study's forests are behind its labels."""

    study = models.OneToOneField(Study, models.PROTECT, related_name="refit")
    # When the next fit is wanted. Emptied when a fit begins, so that a request during it causes another.
    next_at = models.DateTimeField(null=True)
    forests = models.ForeignKey("ForestVersion", models.PROTECT, null=True, related_name="+")
    # The run whose outputs they were fitted on. It may have been replaced since.
    run_uid = models.UUIDField(null=True)
    # The unlabelled instances that those forests are least certain of, in that order.
    doubtful = models.JSONField(default=list)

    class Meta:
        app_label = APP_LABEL


class ForestVersion(models.Model):
    study = models.ForeignKey(Study, models.PROTECT, related_name="forest_versions")
    # It names the file in the file store, which is removed once nothing else names this version.
    digest = models.CharField(max_length=64)
    modalities = models.JSONField()
    not_yet = models.JSONField()
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        app_label = APP_LABEL
        constraints = [models.UniqueConstraint(fields=["study", "digest"], name="stumper_forests_once")]


class Review(models.Model):
    """An instance whose predicted labels one person checks. It has an item once it is cut and predicted."""

    instance = models.OneToOneField(Instance, models.PROTECT, related_name="review")
    item = models.OneToOneField(Item, models.PROTECT, null=True, related_name="review")
    # The ML backend's reply, which stays as it is once a reviewer has it.
    prediction = models.JSONField(null=True)
    vote = models.OneToOneField(Vote, models.PROTECT, null=True, related_name="review")

    class Meta:
        app_label = APP_LABEL
