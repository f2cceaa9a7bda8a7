"""Money is in the units of `stumper._core.rules.money`."""

from django.db import models
from django.db.models import Q
from django.utils import timezone

from stumper._core.rules import rewards
from stumper_plugin.models import Annotator, Medium, Stage, Study


class Consent(models.Model):
    annotator = models.ForeignKey(Annotator, models.PROTECT, related_name="consents")
    text = models.TextField()
    accepted_at = models.DateTimeField(auto_now_add=True)


class Visit(models.Model):
    """One submission on a panel."""

    class Outcome(models.TextChoices):
        COMPLETED = rewards.COMPLETED
        SCREENED_OUT = rewards.SCREENED_OUT
        RETURNED = rewards.RETURNED
        TIMED_OUT = rewards.TIMED_OUT

    annotator = models.ForeignKey(Annotator, models.PROTECT, related_name="visits")
    # The panel's ids, where the link had them.
    platform_study = models.CharField(max_length=64, blank=True)
    submission = models.CharField(max_length=64, blank=True)
    started_at = models.DateTimeField(default=timezone.now)
    # The fields of the `Offer` that it began under.
    offered = models.JSONField(default=dict)
    # After the first, no further task begins. After the second, someone who has gone is timed out.
    ends_at = models.DateTimeField(null=True)
    expires_at = models.DateTimeField(default=timezone.now)
    tasks = models.PositiveIntegerField(default=0)
    # These are empty until it ends. Someone who is asked to return their submission may get no code.
    outcome = models.CharField(max_length=12, choices=Outcome, blank=True)
    code = models.CharField(max_length=40, blank=True)
    ended_at = models.DateTimeField(null=True)
    # It went on qualifying, and so does not use up the person's visits.
    for_qualifying = models.BooleanField(default=False)

    # The rest needs a token. Prolific could not be reached when they arrived, so they are yet to be checked.
    check_due = models.BooleanField(default=False)
    status = models.CharField(max_length=40, blank=True)
    entered_code = models.CharField(max_length=200, blank=True)
    # Those that its submission shows, in cents.
    bonuses = models.JSONField(default=list)
    # A manager has said that it is to be approved, and why Prolific would not.
    approval_due = models.BooleanField(default=False)
    problem = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["annotator"], condition=Q(outcome=""), name="stumper_one_visit")
        ]
        indexes = [models.Index(fields=["expires_at"], condition=Q(outcome=""), name="stumper_visit_expiry")]

    @property
    def offer(self) -> rewards.Offer:
        return rewards.Offer(**self.offered)

    @property
    def reward(self) -> int:
        """What the panel itself pays for it."""
        return rewards.terms(self.offer, self.outcome, self.status).reward


class ProlificStudy(models.Model):
    """A study on Prolific that leads to the study link, as we last saw it."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="on_prolific")
    prolific_id = models.CharField(max_length=64)
    # Stumper made it, so it has all of Stumper's codes.
    made_here = models.BooleanField(default=False)
    status = models.CharField(max_length=40, blank=True)
    # The fields of an `Offer` that Prolific has told us.
    offered = models.JSONField(default=dict)
    places = models.PositiveIntegerField(default=0)
    places_taken = models.PositiveIntegerField(default=0)
    # Only a pause of our own is ended by us.
    paused_here = models.BooleanField(default=False)
    # Its submissions that no visit has, each as its id, status and code.
    without_visit = models.JSONField(default=list)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "prolific_id"], name="stumper_prolific_once")]


class ProlificSync(models.Model):
    """When the sweep next compares a study with Prolific."""

    study = models.OneToOneField(Study, models.PROTECT, related_name="prolific_sync")
    due_at = models.DateTimeField()
    done_at = models.DateTimeField(null=True)
    failure = models.TextField(blank=True)


class Check(models.Model):
    """A task with a known answer. It is no item, and its answers are no votes, so neither enters the data."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="checks")
    # A digest of what it asks.
    key = models.CharField(max_length=64)
    # An id that Label Studio has given out and keeps no task under.
    task_id = models.IntegerField(unique=True)
    # A picture of the file store that it shows, which need not be one of the study's media.
    image = models.CharField(max_length=80, blank=True)
    promoted = models.BooleanField(default=False)
    retired = models.BooleanField(default=False)
    # It is retired only while the question that it was promoted from is out of the data.
    is_suspended = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "key"], name="stumper_check_once")]


class Trial(models.Model):
    """A check that has been served to a person."""

    class Purpose(models.TextChoices):
        AUTOMATIC = "automatic"
        BATCH = "batch"
        WATCH = "watch"

    class State(models.TextChoices):
        OPEN = "open"
        DONE = "done"
        SKIPPED = "skipped"
        # They gave it back because it did not load, and it may be served again.
        RETURNED = "returned"

    ENDED = (State.DONE, State.SKIPPED)

    annotator = models.ForeignKey(Annotator, models.PROTECT, related_name="trials")
    # Django keeps the name `check` for itself.
    known = models.ForeignKey(Check, models.PROTECT, related_name="trials")
    stage = models.ForeignKey(Stage, models.PROTECT, related_name="trials")
    purpose = models.CharField(max_length=10, choices=Purpose)
    state = models.CharField(max_length=8, choices=State, default=State.OPEN)
    # What the page gets, as for an item.
    data = models.JSONField()
    panel = models.JSONField(default=dict)
    served_at = models.DateTimeField(auto_now_add=True)

    sent = models.JSONField(null=True)
    answer = models.TextField(blank=True)
    # Empty for one that is not scored.
    correct = models.BooleanField(null=True)
    sure = models.BooleanField(default=False)
    seen_before = models.BooleanField(default=False)
    # Set while the person judges the other answers that `panel` holds.
    expires_at = models.DateTimeField(null=True)
    # Whether they accepted each of those.
    judgments = models.JSONField(null=True)
    # Each is empty unless they judged an answer that is known to be so.
    accepted_right = models.BooleanField(null=True)
    refused_wrong = models.BooleanField(null=True)
    # A manager has resumed the person since, so it cannot pause them again.
    forgiven = models.BooleanField(default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["annotator", "known"], name="stumper_trial_once"),
            models.UniqueConstraint(
                fields=["annotator"], condition=Q(state="open"), name="stumper_one_trial"
            ),
        ]
        indexes = [
            models.Index(fields=["stage", "state", "annotator", "correct"], name="stumper_trial_counts"),
            models.Index(fields=["expires_at"], condition=Q(state="open"), name="stumper_trial_expiry"),
        ]

    @property
    def judged(self) -> list[tuple[str, bool]]:
        """Each other answer, with whether they accepted it."""
        if self.judgments is None:
            return []
        return list(zip(self.panel["judging"]["others"], self.judgments, strict=True))

    @property
    def misjudged(self) -> bool:
        return False in (self.accepted_right, self.refused_wrong)


class Tally(models.Model):
    """Running sums of a person's tasks, checks included, so that no page has to count votes."""

    annotator = models.ForeignKey(Annotator, models.PROTECT, related_name="tallies", db_index=False)
    stage = models.ForeignKey(Stage, models.PROTECT, related_name="tallies")
    day = models.DateField()
    # 0 for work that is booked to no visit.
    visit_id = models.BigIntegerField(default=0)
    tasks = models.PositiveIntegerField(default=0)
    seconds = models.FloatField(default=0)
    seen_before = models.PositiveIntegerField(default=0)
    pasted = models.PositiveIntegerField(default=0)
    left_tab = models.PositiveIntegerField(default=0)
    earned = models.BigIntegerField(default=0)
    # Tasks that were done before the stage had a rate. They get the first that it has.
    unpriced = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["annotator", "stage", "day", "visit_id"], name="stumper_tally_once"
            )
        ]


class Standing(models.Model):
    """Running sums of what others made of a person's votes. It changes only while the study is locked."""

    annotator = models.OneToOneField(Annotator, models.PROTECT, related_name="standing")
    compared = models.IntegerField(default=0)
    agreed = models.IntegerField(default=0)
    claims = models.IntegerField(default=0)
    refuted = models.IntegerField(default=0)
    successes = models.IntegerField(default=0)
    bonus = models.BigIntegerField(default=0)
    unpriced = models.IntegerField(default=0)


class Payout(models.Model):
    study = models.ForeignKey(Study, models.PROTECT, related_name="payouts")
    number = models.PositiveIntegerField()
    currency = models.CharField(max_length=3)
    # It goes to Prolific, and is never a file. Any other is never sent.
    sent = models.BooleanField(default=False)
    # Someone has got its files.
    collected = models.BooleanField(default=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "number"], name="stumper_payout_number")]


class Payment(models.Model):
    class State(models.TextChoices):
        IN_A_FILE = "in_a_file"
        # The manager has said yes, and Prolific has not been asked to pay.
        PLANNED = "planned"
        # It is stored so before Prolific is asked, and stays so unless a reply comes.
        IN_DOUBT = "in_doubt"
        ACCEPTED = "accepted"
        # The person's submissions show it, or the manager has said so.
        PAID = "paid"
        # The manager has said that it was not paid. Until the next payout, it may still show.
        GIVEN_UP = "given_up"
        NOT_PAID = "not_paid"

    UNSETTLED = (State.PLANNED, State.IN_DOUBT, State.ACCEPTED)
    # Their amounts are owed again.
    VOID = (State.GIVEN_UP, State.NOT_PAID)

    payout = models.ForeignKey(Payout, models.PROTECT, related_name="payments")
    annotator = models.ForeignKey(Annotator, models.PROTECT, related_name="payments")
    # The platform pays a bonus on one of the person's visits.
    visit = models.ForeignKey(Visit, models.PROTECT, null=True, related_name="+")
    amount = models.BigIntegerField()
    state = models.CharField(max_length=10, choices=State, default=State.IN_A_FILE)
    # How many bonuses of this amount the person had on Prolific before it was sent.
    equal_before = models.PositiveIntegerField(default=0)
    # The sum of their bonuses, if a restored home only supposes this one. Its amount is then a guess.
    cents_before = models.BigIntegerField(null=True)
    problem = models.TextField(blank=True)


class MediaFailure(models.Model):
    """A picture, sound or video of a task that did not load for a person. It is no mark against them."""

    annotator = models.ForeignKey(Annotator, models.PROTECT, related_name="media_failures", db_index=False)
    stage = models.ForeignKey(Stage, models.PROTECT, related_name="media_failures")
    task_id = models.IntegerField()
    # Empty for a check.
    medium = models.ForeignKey(Medium, models.CASCADE, null=True, related_name="+")
    file_name = models.CharField(max_length=80)
    times = models.PositiveIntegerField(default=0)
    failed_at = models.DateTimeField()
    times_given_back = models.PositiveIntegerField(default=0)
    # Until then they get other tasks.
    avoid_until = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["annotator", "task_id", "file_name"], name="stumper_failure_once")
        ]


class ModelUsage(models.Model):
    """Running totals of a served model's calls, so that its cost is known without reading them all."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="model_usage", db_index=False)
    model = models.TextField()
    # 0 for the calls of jobs.
    round = models.PositiveIntegerField()
    served_name = models.TextField(blank=True)
    price = models.JSONField(null=True)
    calls = models.PositiveIntegerField(default=0)
    failed = models.PositiveIntegerField(default=0)
    # Answers that came with no count of their tokens.
    unmetered = models.PositiveIntegerField(default=0)
    input_tokens = models.BigIntegerField(default=0)
    output_tokens = models.BigIntegerField(default=0)
    # Empty if the latest call was answered.
    last_failure = models.TextField(blank=True)
    last_call_at = models.DateTimeField(null=True)

    class Meta:
        # Where it was first made.
        app_label = "stumper_adversarial"
        constraints = [
            models.UniqueConstraint(
                fields=["study", "model", "round", "served_name"], name="stumper_model_usage_once"
            )
        ]
