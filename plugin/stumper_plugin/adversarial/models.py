import uuid
from typing import NotRequired, TypedDict

from django.db import models

from stumper._kinds.adversarial.rules.confirm import distinct
from stumper_plugin.crowd.models import Check
from stumper_plugin.models import Annotator, Item, Round, Study, Vote

EDITED = models.Q(dropped=True) | models.Q(correction__gt="")


class Attempt(models.Model):
    """One question that every model of its panel has answered. Every attempt is kept."""

    class Verdict(models.TextChoices):
        CORRECT = "correct"
        WRONG = "wrong"
        UNSURE = "unsure"

    class Status(models.TextChoices):
        CONFIRMED = "confirmed"
        REFUTED = "refuted"
        AMBIGUOUS = "ambiguous"
        DROPPED = "dropped"
        PENDING = "pending"
        # It is no claim.
        UNVERIFIED = "unverified"
        # Its image is, or its writer.
        WITHDRAWN = "withdrawn"
        EXCLUDED = "excluded"

    NOT_EXPORTED = (Status.WITHDRAWN, Status.EXCLUDED)

    study = models.ForeignKey(Study, models.PROTECT, related_name="attempts", db_index=False)
    item = models.ForeignKey(Item, models.PROTECT, related_name="attempts")
    # A copy of the item's, as in a claim, so that an index counts a round's.
    round = models.ForeignKey(Round, models.PROTECT, related_name="attempts", db_index=False)
    annotator = models.ForeignKey(Annotator, models.PROTECT, related_name="attempts")
    excluded = models.BooleanField(default=False)
    number = models.PositiveSmallIntegerField()
    question = models.TextField()
    question_digest = models.CharField(max_length=64)
    # The first of the panel's answers, or the one that the writer accepted.
    model = models.TextField()
    model_version = models.TextField()
    model_answer = models.TextField(blank=True)
    # All of them, as `PanelAnswer`s. Empty if there is only one.
    panel = models.JSONField(default=list)
    # Empty until the writer has judged the answers.
    verdict = models.CharField(max_length=8, choices=Verdict, blank=True)
    # The vote that ended the writer's task; empty if they never finished it.
    vote = models.ForeignKey(Vote, models.PROTECT, null=True, related_name="attempts")
    # It got its label before verifiers judged answers, and keeps the rule of that time.
    by_spelling = models.BooleanField(default=False)
    instructions_version = models.PositiveIntegerField(null=True)
    # A manager's edits. The claim keeps the crowd's verdict, so they can be undone.
    dropped = models.BooleanField(default=False)
    correction = models.TextField(blank=True)
    # What it counts as, by all of the above. Only `tries.restate` writes these.
    status = models.CharField(max_length=10, choices=Status, default=Status.UNVERIFIED)
    label = models.TextField(blank=True)
    split = models.CharField(max_length=10, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["item", "annotator", "number"], name="stumper_attempt_number"),
            models.UniqueConstraint(fields=["item", "question_digest"], name="stumper_question_once"),
        ]
        indexes = [
            models.Index(fields=["round", "status", "verdict"], name="stumper_attempt_counts"),
            # For pages of the newest, by each filter.
            models.Index(fields=["study", "id"], name="stumper_attempt_newest"),
            models.Index(fields=["round", "id"], name="stumper_attempt_by_round"),
            models.Index(fields=["study", "status", "id"], name="stumper_attempt_by_status"),
            models.Index(fields=["study", "split", "id"], name="stumper_attempt_by_split"),
            models.Index(fields=["study"], condition=EDITED, name="stumper_attempt_edited"),
        ]

    @property
    def model_answers(self) -> list[str]:
        """Each distinct one."""
        return distinct([answer["answer"] for answer in self.panel] or [self.model_answer])


class PanelAnswer(TypedDict):
    model: str
    version: str
    answer: str
    # The writer's, unless they have claimed a success and so called them all wrong.
    verdict: NotRequired[str]


class Ask(models.Model):
    """A writer's question from when it is sent. It costs a try only when it becomes an attempt."""

    item = models.ForeignKey(Item, models.PROTECT, related_name="asks", db_index=False)
    annotator = models.ForeignKey(Annotator, models.PROTECT, related_name="asks")
    question = models.TextField()
    question_digest = models.CharField(max_length=64)
    # The model for each answer that it needs.
    panel = models.JSONField()
    # False once it is an attempt, or its writer has gone on to another question.
    is_open = models.BooleanField(default=True)
    attempt = models.OneToOneField(Attempt, models.PROTECT, null=True, related_name="ask")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["item", "annotator", "question_digest"], name="stumper_ask_once")
        ]


class Call(models.Model):
    """One question to one model, for a writer or a job. It is stored before it starts."""

    class State(models.TextChoices):
        WAITING = "waiting"
        ANSWERED = "answered"
        FAILED = "failed"

    uid = models.UUIDField(default=uuid.uuid4)
    study = models.ForeignKey(Study, models.PROTECT, related_name="calls", db_index=False)
    model = models.TextField()
    served = models.BooleanField()
    price = models.JSONField(null=True)
    # A writer's has its place in the ask's panel, and the number of its round.
    ask = models.ForeignKey(Ask, models.PROTECT, null=True, related_name="calls")
    place = models.PositiveSmallIntegerField(default=0)
    round = models.PositiveIntegerField(default=0)
    # A job's has a digest of what was asked, by which a later job finds it.
    digest = models.CharField(max_length=64, blank=True)
    max_tokens = models.JSONField(null=True)
    # Decides which of the backend's replicas has it.
    route = models.TextField()
    started_at = models.DateTimeField()
    expires_at = models.DateTimeField()
    state = models.CharField(max_length=8, choices=State, default=State.WAITING)
    # The fields of a `Reply`.
    reply = models.JSONField(default=dict)

    class Meta:
        indexes = [
            models.Index(fields=["study", "digest"], name="stumper_call_digest"),
            models.Index(
                fields=["study", "expires_at"],
                condition=models.Q(state="waiting"),
                name="stumper_call_waiting",
            ),
        ]


class Claim(models.Model):
    """An attempt that its writer called a success, and what the crowd made of it."""

    class Status(models.TextChoices):
        PENDING = "pending"
        CONFIRMED = "confirmed"
        REFUTED = "refuted"
        # The model is wrong, and most verifiers stand behind no answer.
        AMBIGUOUS = "ambiguous"
        DROPPED = "dropped"
        # Its writer is.
        EXCLUDED = "excluded"

    VERIFIED = (Status.CONFIRMED, Status.REFUTED)

    attempt = models.OneToOneField(Attempt, models.PROTECT, related_name="claim")
    item = models.OneToOneField(Item, models.PROTECT, related_name="claim")
    round = models.ForeignKey(Round, models.PROTECT, related_name="claims", db_index=False)
    status = models.CharField(max_length=10, choices=Status, default=Status.PENDING)
    label = models.TextField(blank=True)
    tied = models.BooleanField(default=False)
    split = models.CharField(max_length=10, blank=True)
    drop_reasons = models.JSONField(default=list)
    # The answers that most verifiers gave or accepted.
    accepted = models.JSONField(default=list)
    # The verifiers beyond the usual number whose judgments it took.
    further = models.PositiveSmallIntegerField(default=0)
    # Few verifiers gave the writer's answer, and these are they.
    is_rare = models.BooleanField(default=False)
    shared_by = models.JSONField(default=list)

    class Meta:
        indexes = [
            models.Index(fields=["round", "status"], name="stumper_claim_counts"),
            models.Index(fields=["round"], condition=models.Q(is_rare=True), name="stumper_claim_rare"),
        ]


class ImageCheck(models.Model):
    known = models.OneToOneField(Check, models.PROTECT, related_name="on_image")
    question = models.TextField()
    accepted = models.JSONField()
    wrong = models.JSONField(default=list)
    # What it was promoted from.
    claim = models.OneToOneField(Claim, models.PROTECT, null=True, related_name="as_check")


class Picture(models.Model):
    """What an image of the study, or of its base data, looks like. Copies are found by that."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="pictures", db_index=False)
    file_name = models.CharField(max_length=80)
    # An earlier file that it looks like.
    copy_of = models.CharField(max_length=80, blank=True)
    # The file whose split it shares. Empty for one that has its own.
    original = models.CharField(max_length=80, blank=True)
    # The quarters of its perceptual hash. They are empty if the file is lost or damaged.
    band0 = models.IntegerField(null=True)
    band1 = models.IntegerField(null=True)
    band2 = models.IntegerField(null=True)
    band3 = models.IntegerField(null=True)
    thumbnail = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "file_name"], name="stumper_picture_once")]
        indexes = [
            *(
                models.Index(fields=["study", f"band{at}"], name=f"stumper_picture_band{at}")
                for at in range(4)
            ),
            models.Index(fields=["study", "original"], name="stumper_picture_original"),
        ]


class BaseQuestion(models.Model):
    study = models.ForeignKey(Study, models.PROTECT, related_name="base_questions")
    # A digest of the manager's image file, question and answers.
    key = models.CharField(max_length=64)
    file_name = models.CharField(max_length=80)
    question = models.TextField()
    answers = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "key"], name="stumper_base_question_once")]


class ModelVersion(models.Model):
    """A model as it came, or a retraining of it."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="versions")
    # Empty for one that only a report uses, which is never live.
    number = models.PositiveIntegerField(null=True)
    model = models.TextField()
    name = models.TextField()
    # Its folder in the file store. Empty for a model as it came.
    stored = models.CharField(max_length=32, blank=True)
    manifest = models.JSONField(default=dict)
    # False if its last round was still running when it was trained.
    whole_round = models.BooleanField(default=False)
    snapshot = models.CharField(max_length=64, blank=True)
    # Why the gate kept the version before it.
    objection = models.TextField(blank=True)
    live = models.BooleanField(default=False)
    # Its answers to validation and test questions, by example. A served model's is null if it declined.
    answers = models.JSONField(default=dict)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "number"], name="stumper_version_number"),
            models.UniqueConstraint(fields=["study", "model", "stored"], name="stumper_version_once"),
            models.UniqueConstraint(
                fields=["study", "model"], condition=models.Q(live=True), name="stumper_one_live_version"
            ),
        ]


class Rewrite(models.Model):
    """A try that its writer called correct, reworded by a program and put to the same version."""

    attempt = models.ForeignKey(Attempt, models.PROTECT, related_name="rewrites", db_index=False)
    # Each attacked try has a row with no method, for the question as it was.
    method = models.CharField(max_length=20, blank=True)
    number = models.PositiveSmallIntegerField()
    question = models.TextField()
    model_answer = models.TextField(blank=True)
    # A method's rewrites end with the first that changes the model's answer.
    flipped = models.BooleanField()
    item = models.OneToOneField(Item, models.SET_NULL, null=True, related_name="rewrite")
    # A manager wants no more answers for it.
    withdrawn = models.BooleanField(default=False)
    # As for an attempt.
    by_spelling = models.BooleanField(default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["attempt", "method", "number"], name="stumper_rewrite_once")
        ]


class TypedQuestion(models.Model):
    """A confirmed question whose types a model has guessed, and one person checks."""

    attempt = models.OneToOneField(Attempt, models.PROTECT, related_name="typed")
    item = models.OneToOneField(Item, models.CASCADE, related_name="typed")
    # By type, its probability.
    predicted = models.JSONField()
    model_version = models.TextField()


class OutsideSet(models.Model):
    """VQA questions that versions are only scored on."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="outside_sets")
    name = models.CharField(max_length=100)
    # Of all its rows and images, as the manager has them.
    digest = models.CharField(max_length=64)
    # For each of its images that has any, the study's own copies of it, as they were when it was last scored.
    copies = models.JSONField(default=dict)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="stumper_outside_set_name")]


class OutsideQuestion(models.Model):
    owner = models.ForeignKey(OutsideSet, models.CASCADE, related_name="questions", db_index=False)
    key = models.CharField(max_length=64)
    file_name = models.CharField(max_length=80)
    question = models.TextField()
    answers = models.JSONField()
    group = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["owner", "key"], name="stumper_outside_question_once")]


class OutsideAnswers(models.Model):
    owner = models.ForeignKey(OutsideSet, models.CASCADE, related_name="answered", db_index=False)
    version = models.TextField()
    # The last round that the version was trained on, if this study trained it.
    through_round = models.PositiveIntegerField(null=True)
    # By question.
    answers = models.JSONField(default=dict)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["owner", "version"], name="stumper_outside_answers_once")
        ]
