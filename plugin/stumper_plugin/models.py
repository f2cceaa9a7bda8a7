"""The tables that every kind of study shares.

Label Studio's project, task and annotation ids are plain numbers here. These tables hold the truth, and
deleting something in Label Studio's own pages must not delete a vote.
"""

import hashlib
import uuid
from datetime import datetime, timedelta
from functools import cached_property
from typing import cast

from django.conf import settings
from django.db import models
from django.db.models import Max, Q
from django.utils import timezone

from stumper import InputError
from stumper._core.settings import StudySettings
from stumper._kinds.registry import parse_settings
from stumper_plugin import direct
from stumper_plugin.work_rows import WorkRow


def digest_of(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def medium_url(file_name: str) -> str:
    return f"/stumper/media/{file_name}"


class Study(models.Model):
    class State(models.TextChoices):
        RUNNING = "running"
        PAUSED = "paused"
        STOPPED = "stopped"

    uid = models.UUIDField(default=uuid.uuid4, unique=True)
    organization_id = models.IntegerField()
    name = models.CharField(max_length=40)
    definition = models.JSONField()
    state = models.CharField(max_length=7, choices=State, default=State.RUNNING)
    # The secret part of the study link. Empty until that is first opened.
    link_token = models.CharField(max_length=40, blank=True, db_index=True)
    recruiting = models.BooleanField(default=False)
    # The advertised length of a visit. It is worked out once, so that the reward does not drift.
    visit_minutes = models.PositiveIntegerField(null=True)
    # It came from a backup, and so may not know of every payout.
    unreconciled = models.BooleanField(default=False)
    # Why the sweep could not move it on, the last time that it tried.
    failure = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["organization_id", "name"], name="stumper_study_name")]

    @cached_property
    def settings(self) -> StudySettings:
        return parse_settings(self.definition)

    @cached_property
    def all_stages(self) -> "list[Stage]":
        """They never change."""
        stages = direct.select(Stage, "WHERE study_id = %s ORDER BY position, id", [self.pk])
        for stage in stages:
            stage.study = self
        return stages

    @property
    def is_running(self) -> bool:
        return self.state == self.State.RUNNING

    @property
    def is_stopped(self) -> bool:
        return self.state == self.State.STOPPED

    @property
    def round_stages(self) -> "list[Stage]":
        return [stage for stage in self.all_stages if not stage.outside_rounds]

    def next_medium_number(self) -> int:
        """The caller has locked the study."""
        return int(self.media.aggregate(last=Max("number"))["last"] or 0) + 1

    def stage_named(self, name: str) -> "Stage":
        return next(stage for stage in self.all_stages if stage.name == name)

    def stage_with_id(self, stage_id: int) -> "Stage":
        return next(stage for stage in self.all_stages if stage.pk == stage_id)

    def lock(self) -> None:
        Study.objects.select_for_update(no_key=True).filter(pk=self.pk).values("pk").get()

    def refresh(self) -> None:
        """For a caller that has waited for its lock, while a manager may have changed it."""
        self.refresh_from_db(fields=["definition", "state", "recruiting", "link_token"])
        vars(self).pop("settings", None)

    def available_people(self) -> "models.QuerySet[Annotator]":
        """The people whom the work can count on."""
        present = self.annotators.filter(paused="", excluded=False, away=False).exclude(link_digest="")
        # A recruit who has closed the page is not coming back.
        lately = Q(platform="") | Q(seen_at__gt=self.lately())
        return present.filter(lately).exclude(qualification=Annotator.Qualification.FAILED)

    def lately(self) -> datetime:
        return timezone.now() - timedelta(minutes=self.settings.lease_minutes)

    def lease_end(self) -> datetime:
        return timezone.now() + timedelta(minutes=self.settings.lease_minutes)

    def check_not_stopped(self) -> None:
        if self.is_stopped:
            raise InputError(f"{self.name} has been stopped for good")

    def check_stage(self, name: str | None, noun: str) -> None:
        names = [stage.name for stage in self.stages.all()]
        if name not in (None, *names):
            raise InputError(f"the {noun} must be {' or '.join(names)}, not {name!r}")


class Manager(models.Model):
    """An account that may manage an organisation's studies. Being its member is not enough."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    organization_id = models.IntegerField()
    # In Unix time. Access tokens from before it are refused, since Label Studio cannot revoke those.
    tokens_from = models.BigIntegerField(default=0)
    created_at = models.DateTimeField(auto_now_add=True)


class Stage(models.Model):
    """One sort of task, such as writing, with its own Label Studio project."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="stages")
    name = models.CharField(max_length=40)
    position = models.PositiveSmallIntegerField()
    # Its work belongs to no round.
    outside_rounds = models.BooleanField(default=False, db_column="apart")
    project_id = models.IntegerField(unique=True)
    # That of its latest `Instructions`.
    instructions_version = models.PositiveIntegerField(default=0)

    class Meta:
        ordering = ["position", "pk"]
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="stumper_stage_name")]


class Instructions(models.Model):
    """What a stage's people were told for a time. A row never changes."""

    stage = models.ForeignKey(Stage, models.PROTECT, related_name="instructions", db_index=False)
    version = models.PositiveIntegerField()
    text = models.TextField(blank=True)
    # The fields of each `WorkExample`.
    examples = models.JSONField()
    # A manager has written some of it.
    is_own = models.BooleanField()
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["stage", "version"], name="stumper_instructions_once")]


class Round(models.Model):
    study = models.ForeignKey(Study, models.PROTECT, related_name="rounds")
    # From 1. Round 0 is never open, and holds the work that belongs to no round.
    number = models.PositiveIntegerField()
    # A manager has closed the stages before this position.
    closed_stages = models.PositiveSmallIntegerField(default=0)
    created_at = models.DateTimeField(auto_now_add=True)
    finished_at = models.DateTimeField(null=True)
    # Whether a manager has let the next round follow it.
    approved = models.BooleanField(default=False)
    # It has ended once, and takes no more media.
    full = models.BooleanField(default=False)
    # Those who were excluded, or brought back, after a model was trained on it: by pseudonym, whether
    # their votes in it have been recounted.
    affected_by = models.JSONField(default=dict)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "number"], name="stumper_round_number")]

    def is_open(self, stage: Stage) -> bool:
        return stage.position >= self.closed_stages and not stage.study.is_stopped


class Medium(models.Model):
    """What items show: an image, or the cuts of a clip. An image has the round that it has joined."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="media", db_index=False)
    round = models.ForeignKey(Round, models.PROTECT, null=True, related_name="media")
    number = models.PositiveIntegerField()
    file_name = models.CharField(max_length=80, db_index=True)
    details = models.JSONField()
    # Its credits, and what else the manager's table says of it.
    columns = models.JSONField(default=dict)
    withdrawn = models.BooleanField(default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "number"], name="stumper_medium_number"),
            models.UniqueConstraint(fields=["study", "file_name"], name="stumper_medium_content"),
        ]
        indexes = [
            models.Index(fields=["study", "round"], name="stumper_medium_waiting"),
            models.Index(fields=["study"], condition=Q(withdrawn=True), name="stumper_medium_withdrawn"),
        ]

    @property
    def url(self) -> str:
        return medium_url(self.file_name)

    def url_of(self, part: str) -> str:
        """For one of the files that `details` lists under `parts`."""
        return f"/stumper/media/{self.pk}/{part}"


class Upload(models.Model):
    """A manager's file, by the digest of its original bytes, so that `add` need not send it again."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="uploads")
    medium = models.ForeignKey(Medium, models.PROTECT, related_name="uploads")
    digest = models.CharField(max_length=64)
    name = models.TextField()

    class Meta:
        ordering = ["pk"]
        indexes = [models.Index(fields=["study", "digest"], name="stumper_upload_digest")]


class Annotator(models.Model):
    class Qualification(models.TextChoices):
        QUALIFYING = "qualifying"
        IN_REVIEW = "in_review"
        PASSED = "active"
        FAILED = "rejected"

    study = models.ForeignKey(Study, models.PROTECT, related_name="annotators")
    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    # The manager's own label for the person. Only the pseudonym is exported.
    name = models.CharField(max_length=200)
    pseudonym = models.CharField(max_length=40, unique=True)
    # The one stage that this person works in, or empty for all.
    role = models.CharField(max_length=40, blank=True)
    simulated = models.BooleanField(default=False)
    # Empty once the link is revoked.
    link_digest = models.CharField(max_length=64, blank=True, db_index=True)
    # Where the study link brought them from. Their name is then their id there.
    platform = models.CharField(max_length=10, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    # By stage, where the search for their next slot starts. Losing one only costs time.
    bookmarks = models.JSONField(default=dict)
    # By stage, the version of its instructions that they last got, and the task that it came with.
    instructed = models.JSONField(default=dict)

    # The rest changes only while this row is locked.
    qualification = models.CharField(max_length=10, choices=Qualification, default=Qualification.QUALIFYING)
    # Why they failed, and why they are paused. Both are for the manager.
    rejection = models.TextField(blank=True)
    paused = models.TextField(blank=True)
    # Their checks have paused them, and the sweep has yet to set their votes aside.
    recount_due = models.BooleanField(default=False)
    excluded = models.BooleanField(default=False)
    erased = models.BooleanField(default=False)
    # Their visit has ended, and no other has begun.
    away = models.BooleanField(default=False)
    # Their latest visit, which their tasks are booked to. 0 for none.
    visit_id = models.BigIntegerField(default=0)
    # What has been decided since they left, and whether they have been told.
    news = models.TextField(blank=True)
    knows_news = models.BooleanField(default=False)
    # A digest of the consent text that they last accepted.
    consented = models.CharField(max_length=64, blank=True)
    # How far they are in their own sequence of tasks and checks.
    position = models.PositiveIntegerField(default=0)
    seen_at = models.DateTimeField(default=timezone.now)
    # When they last acted on a task, and the active time that no finished task accounts for yet.
    active_at = models.DateTimeField(null=True)
    loose_seconds = models.FloatField(default=0)
    # The item on which their lease has just run out. They get it back while it is free.
    lapsed_item_id = models.BigIntegerField(null=True)
    # They have given a task back because it did not load. Nobody else's search need look for such tasks.
    has_given_back = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="stumper_annotator_name")]
        indexes = [
            models.Index(fields=["study"], condition=Q(recount_due=True), name="stumper_annotator_due")
        ]

    @property
    def state(self) -> str:
        states = {
            "erased": self.erased,
            "excluded": self.excluded,
            "paused": self.paused and self.qualification != self.Qualification.FAILED,
        }
        return next((name for name, holds in states.items() if holds), str(self.qualification))

    @property
    def owes_consent(self) -> bool:
        text = self.study.settings.consent
        return bool(text) and not self.simulated and self.consented != digest_of(text or "")

    @property
    def may_work(self) -> bool:
        return self.study.is_running and self.may_finish

    @property
    def may_finish(self) -> bool:
        return not self.study.is_stopped and self.is_welcome and not self.away and not self.owes_consent

    @property
    def is_welcome(self) -> bool:
        """A recruit works on during the manager's review, since their time on the panel runs."""
        return self.state in ("qualifying", "active") or (self.state == "in_review" and bool(self.platform))

    def instructions_seen(self, stage_name: str) -> int | None:
        return cast(int | None, self.instructed.get(stage_name, [None])[0])

    def works_in(self, stage_name: str) -> bool:
        return self.role in ("", stage_name)


class Item(models.Model):
    """Something that needs answers. Label Studio shows it as a task."""

    stage = models.ForeignKey(Stage, models.PROTECT, related_name="items")
    round = models.ForeignKey(Round, models.PROTECT, related_name="items", db_index=False)
    medium = models.ForeignKey(Medium, models.PROTECT, related_name="items")
    task_id = models.IntegerField(unique=True)
    # Sent to annotators, so it holds only what they may see.
    data = models.JSONField()
    # The lowest is handed out first.
    rank = models.PositiveIntegerField()
    # Set while a worker has to look at the item.
    due_at = models.DateTimeField(null=True)
    settled = models.BooleanField(default=False)
    # Its excluded votes are replaced, even if its stage had been closed.
    reopened = models.BooleanField(default=False)
    # Why it could not be settled, the last time that a worker tried.
    failure = models.TextField(blank=True)

    class Meta:
        indexes = [
            models.Index(fields=["due_at"], condition=Q(due_at__isnull=False), name="stumper_item_due"),
            # Without these, SQLite would read all of a stage's or a round's items to find the due ones.
            *(
                models.Index(
                    fields=[of, "due_at"], condition=Q(due_at__isnull=False), name=f"stumper_item_due_in_{of}"
                )
                for of in ("stage", "round")
            ),
            models.Index(fields=["round", "settled", "rank"], name="stumper_item_unsettled"),
        ]


class Exposure(models.Model):
    """What stands between one person and one item. Any state but `open` keeps them from taking it."""

    class State(models.TextChoices):
        OPEN = "open"
        # Their vote is stored, and they keep the slot while they judge other answers.
        JUDGING = "judging"
        DONE = "done"
        SKIPPED = "skipped"
        BARRED = "barred"

    annotator = models.ForeignKey(Annotator, models.PROTECT, related_name="exposures", db_index=False)
    item = models.ForeignKey(Item, models.PROTECT, related_name="exposures")
    state = models.CharField(max_length=8, choices=State, default=State.OPEN)
    # Empty for someone who is barred from an item that they were never served.
    served_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["annotator", "item"], name="stumper_exposure_once")]


class Slot(models.Model):
    """One answer that is needed."""

    class State(models.TextChoices):
        OPEN = "open"
        LEASED = "leased"
        DONE = "done"
        CLOSED = "closed"

    LIVE = (State.OPEN, State.LEASED)

    item = models.ForeignKey(Item, models.PROTECT, related_name="slots", db_index=False)
    number = models.PositiveSmallIntegerField()
    # Copies of the item's, so that one index finds the next slot, and another counts a round's.
    round = models.ForeignKey(Round, models.PROTECT, related_name="slots", db_index=False)
    stage = models.ForeignKey(Stage, models.PROTECT, related_name="slots", db_index=False)
    rank = models.PositiveIntegerField()
    state = models.CharField(max_length=8, choices=State, default=State.OPEN)
    # When it last became open, or got another rank.
    opened_at = models.DateTimeField(default=timezone.now)
    annotator = models.ForeignKey(Annotator, models.PROTECT, null=True, related_name="slots")
    leased_at = models.DateTimeField(null=True)
    expires_at = models.DateTimeField(null=True)
    # The holder may still answer, but the slot closes if it comes back.
    last_call = models.BooleanField(default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["item", "number"], name="stumper_slot_number"),
            models.UniqueConstraint(fields=["item", "annotator"], name="stumper_slot_distinct_people"),
            models.UniqueConstraint(
                fields=["annotator"], condition=Q(state="leased"), name="stumper_one_lease"
            ),
        ]
        indexes = [
            models.Index(fields=["stage", "state", "rank", "id"], name="stumper_slot_next"),
            models.Index(fields=["round", "stage", "state"], name="stumper_slot_counts"),
            models.Index(
                fields=["stage", "state", "opened_at", "rank"],
                condition=Q(state="open"),
                name="stumper_slot_opened",
            ),
            models.Index(fields=["expires_at"], condition=Q(state="leased"), name="stumper_slot_expiry"),
        ]


class Vote(models.Model):
    """What a person submitted for a slot."""

    slot = models.OneToOneField(Slot, models.PROTECT, related_name="vote")
    item = models.ForeignKey(Item, models.PROTECT, related_name="votes", db_index=False)
    annotator = models.ForeignKey(Annotator, models.PROTECT, related_name="votes")
    data = models.JSONField()
    # What they said of other answers, once their own was stored. Empty if they judged none.
    judgments = models.JSONField(null=True)
    annotation_id = models.IntegerField(null=True)
    # The version that its annotator had got. Empty for a vote from before there were versions.
    instructions_version = models.PositiveIntegerField(null=True)
    started_at = models.DateTimeField()
    created_at = models.DateTimeField(auto_now_add=True)
    # It stays stored, and counts for nothing.
    excluded = models.BooleanField(default=False)
    # It is excluded until its annotator, whom their checks have paused, is resumed.
    set_aside = models.BooleanField(default=False)
    # Its annotator has not been approved, so what rests on it waits. A rejection excludes it too.
    provisional = models.BooleanField(default=False)
    # What its annotator's `Standing` holds for it.
    agrees = models.BooleanField(null=True)
    refuted = models.BooleanField(null=True)
    rewarded = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "annotator"], name="stumper_vote_once")]
        indexes = [
            models.Index(fields=["item"], condition=Q(provisional=True), name="stumper_vote_provisional")
        ]

    @property
    def awaits_review(self) -> bool:
        return self.provisional and not self.excluded

    @property
    def seconds(self) -> float:
        """From when the task was first served."""
        return (self.created_at - self.started_at).total_seconds()


class Job(WorkRow):
    """A training, an evaluation or an experiment."""

    class State(models.TextChoices):
        WAITING = "waiting"
        RUNNING = "running"
        DONE = "done"
        CANCELLED = "cancelled"
        FAILED = "failed"

    ACTIVE = (State.WAITING, State.RUNNING)

    uid = models.UUIDField(default=uuid.uuid4, unique=True)
    study = models.ForeignKey(Study, models.PROTECT, related_name="jobs")
    round = models.ForeignKey(Round, models.PROTECT, null=True, related_name="jobs")
    purpose = models.CharField(max_length=20)
    options = models.JSONField(default=dict)
    # The next round waits for it.
    ends_round = models.BooleanField(default=False)
    state = models.CharField(max_length=10, choices=State, default=State.WAITING, db_index=True)
    due_at = models.DateTimeField(null=True, default=timezone.now)
    tries = models.PositiveSmallIntegerField(default=0, db_column="crashes")
    progress = models.JSONField(default=dict)
    outcomes = models.JSONField(default=list)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["study", "purpose"],
                condition=Q(state__in=["waiting", "running"]),
                name="stumper_one_job",
            )
        ]

    @property
    def through_round(self) -> int:
        """The last round whose data it takes, or 0 if rounds have no part in it."""
        return self.round.number if self.round else 0


class Report(WorkRow):
    """The one that the dashboard shows."""

    study = models.OneToOneField(Study, models.PROTECT, related_name="report")
    made_at = models.DateTimeField(null=True)


class Download(WorkRow):
    """An export or a published data set that a manager has asked the dashboard for."""

    uid = models.UUIDField(default=uuid.uuid4)
    study = models.ForeignKey(Study, models.PROTECT, related_name="downloads")
    # The fields of a `DownloadWanted`.
    wanted = models.JSONField()
    made_at = models.DateTimeField(null=True)


class Discarded(models.Model):
    """A file that the study has ceased to name. It goes when the study does, since it may come back to it."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="discarded")
    # From the home folder.
    path = models.TextField()


class Leftover(models.Model):
    """A file or folder of a deleted study, until it has been removed or is found to be another's too."""

    # From the home folder.
    path = models.TextField()
