from typing import cast

from django.db import models
from django.db.models import Q

from stumper._rules.modalities import Subset
from stumper_plugin.models import Annotator, Item, Medium, Stage, Study, Vote


class Clip(models.Model):
    study = models.ForeignKey(Study, models.PROTECT, related_name="clips")
    name = models.CharField(max_length=200)
    # Digests in the file store, by the kind of file. Only clips of the sample have any.
    sources = models.JSONField(default=dict)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="stumper_clip_name")]


class Instance(models.Model):
    """A multiple-choice question on a time span of a clip."""

    class Sample(models.TextChoices):
        RANDOM = "random"
        OOD = "ood"

    study = models.ForeignKey(Study, models.PROTECT, related_name="instances", db_index=False)
    key = models.CharField(max_length=200)
    clip = models.ForeignKey(Clip, models.PROTECT, related_name="instances")
    question = models.TextField()
    options = models.JSONField()
    # The file's gold answer, and the one that a manager has confirmed or put in its place.
    answer = models.PositiveSmallIntegerField(null=True)
    checked_answer = models.PositiveSmallIntegerField(null=True)
    start = models.FloatField()
    end = models.FloatField(null=True)
    # The name of the file that it came from, and that file's other columns.
    file = models.TextField()
    columns = models.JSONField()

    # The sample that it could be drawn for, whether it was there for the draw, and what came of that.
    pool = models.CharField(max_length=10, choices=Sample)
    lot = models.BigIntegerField()
    in_population = models.BooleanField(default=False)
    sampled = models.BooleanField(default=False)

    # Set while a worker has to cut it. A cut is stored only if no other was asked for meanwhile.
    cut_due_at = models.DateTimeField(null=True)
    cut_number = models.PositiveIntegerField(default=0)
    cut_tries = models.PositiveSmallIntegerField(default=0)
    # By modality: what was cut, or why nothing could be.
    parts = models.JSONField(default=dict)
    missing = models.JSONField(default=dict)
    medium = models.OneToOneField(Medium, models.SET_NULL, null=True, related_name="instance")

    suspect = models.BooleanField(default=False)
    dropped = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "key"], name="stumper_instance_key")]
        indexes = [
            models.Index(fields=["study", "id"], condition=Q(sampled=True), name="stumper_instance_sampled"),
            models.Index(
                fields=["cut_due_at"], condition=Q(cut_due_at__isnull=False), name="stumper_instance_due"
            ),
        ]

    @property
    def gold(self) -> int:
        gold = self.answer if self.checked_answer is None else self.checked_answer
        assert gold is not None
        return gold


class Ballot(models.Model):
    """The vote on one instance among people who are shown one subset of its modalities."""

    item = models.OneToOneField(Item, models.CASCADE, related_name="ballot")
    instance = models.ForeignKey(Instance, models.PROTECT, related_name="ballots")
    shown = models.JSONField()
    # 1 for single modalities and the question alone, 2 for pairs, 3 for triples.
    tier = models.PositiveSmallIntegerField()
    solvable = models.BooleanField(null=True)
    # Why it will get no label.
    filtered = models.CharField(max_length=20, blank=True)
    # The most valid votes that it may still need.
    votes_left = models.PositiveSmallIntegerField(default=0)

    @property
    def subset(self) -> Subset:
        return cast(Subset, frozenset(self.shown))


class Pick(models.Model):
    """The option that a vote chose. The vote itself holds only a place in that person's own order."""

    vote = models.OneToOneField(Vote, models.PROTECT, related_name="pick")
    ballot = models.ForeignKey(Ballot, models.PROTECT, related_name="picks")
    option = models.PositiveSmallIntegerField()
    order = models.JSONField()
    answerable = models.BooleanField()
    seen_before = models.BooleanField()


class Meeting(models.Model):
    """The one stage in which a person has been served a clip. They never get it in another."""

    annotator = models.ForeignKey(Annotator, models.PROTECT, related_name="meetings")
    clip = models.ForeignKey(Clip, models.PROTECT, related_name="meetings")
    stage = models.ForeignKey(Stage, models.PROTECT, related_name="meetings")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["annotator", "clip"], name="stumper_meeting_once")]


class Member(models.Model):
    """The group that a person with no role was placed in. They have one at each tier."""

    annotator = models.ForeignKey(Annotator, models.PROTECT, related_name="memberships")
    stage = models.ForeignKey(Stage, models.PROTECT, related_name="members")
    tier = models.PositiveSmallIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["annotator", "tier"], name="stumper_one_group")]
