"""What follows when votes are excluded or come back. The caller has locked the study."""

import secrets
from collections.abc import Iterable
from dataclasses import asdict

from django.db.models import Max, QuerySet

from stumper._kinds.adversarial.rules.outcome import Outcome, needs_more_verifiers
from stumper_plugin.adversarial import retraining, tries
from stumper_plugin.adversarial.models import Attempt, Call, Claim, ImageCheck, Rewrite, TypedQuestion
from stumper_plugin.adversarial.study import TYPES_STAGE, VERIFY, WRITE
from stumper_plugin.models import Annotator, Item, Round, Study, Vote
from stumper_plugin.people.exclusion import ERASED
from stumper_plugin.studio import projects
from stumper_plugin.work import checks, items, jobs


def trained_through(study: Study) -> int:
    trained = study.versions.filter(whole_round=True).values_list("manifest__through_round", flat=True)
    return int(max(trained, default=0))


def recount(study: Study, votes: QuerySet[Vote]) -> None:
    """Takes the labels away at once. A worker then opens the slots that are needed, or decides again."""
    # Training that has begun has read the old votes. It waits for the new ones, or else starts again.
    if not reopen_last_round(study, votes.values_list("item__round", flat=True)):
        retraining.start_again(study)
    questions = [
        *votes.filter(item__stage__name=VERIFY).values_list("item", flat=True),
        *Claim.objects.filter(attempt__vote__in=votes).values_list("item", flat=True),
    ]
    claims = Claim.objects.filter(item__in=questions)
    # One that a manager left short of answers gets no more.
    cut_short = {
        pk for pk, reasons in claims.values_list("item", "drop_reasons") if needs_more_verifiers(reasons)
    }
    items.reopen(Item.objects.filter(pk__in=set(questions) - cut_short))
    items.mark_all_due(Item.objects.filter(pk__in=cut_short))
    claims.update(**asdict(Outcome(Claim.Status.PENDING)))
    tries.restate(study, Attempt.objects.filter(claim__in=claims))
    items.reopen(Item.objects.filter(pk__in=votes.filter(item__stage__name=TYPES_STAGE).values("item")))
    # A new writer must meet the models of the image's own round.
    images = Item.objects.filter(pk__in=votes.filter(item__stage__name=WRITE).values("item"))
    items.mark_all_due(images)
    items.reopen(images.filter(round__finished_at=None, round__closed_stages=0))


def after_recount(annotator: Annotator, rounds: QuerySet[Round]) -> None:
    """Tries in a task that was never finished have no vote, and go the same way."""
    is_out = annotator.excluded or annotator.qualification == Annotator.Qualification.FAILED
    annotator.attempts.filter(round__in=rounds).update(excluded=is_out)
    tries.restate(annotator.study, annotator.attempts.filter(round__in=rounds))
    items.reopen(derived_from(annotator.attempts.filter(round__in=rounds)))


def derived_from(attempts: QuerySet[Attempt]) -> QuerySet[Item]:
    """The experiments' tasks on these questions."""
    tables = (Rewrite.objects.filter(item__isnull=False), TypedQuestion.objects.all())
    ids = [pk for table in tables for pk in table.filter(attempt__in=attempts).values_list("item", flat=True)]
    return Item.objects.filter(pk__in=ids)


def reopen_last_round(study: Study, among: Iterable[int]) -> bool:
    """If it is among these, has ended, and no model has been trained on it. Its training is cancelled."""
    last = study.rounds.aggregate(last=Max("number"))["last"]
    ended = study.rounds.filter(number=last, number__gt=trained_through(study), finished_at__isnull=False)
    reopened = ended.filter(closed_stages__lt=2, pk__in=among)
    if reopens := Round.objects.filter(pk__in=reopened).update(finished_at=None, full=True):
        jobs.cancel(study.jobs.filter(purpose=retraining.PURPOSE))
    return bool(reopens)


def forget(annotator: Annotator) -> None:
    for own in ImageCheck.objects.filter(claim__attempt__annotator=annotator):
        own.question, own.wrong = ERASED, []
        own.save()
        checks.set_retired(own.known, True)
        for trial in own.known.trials.all():
            trial.data["question"] = ERASED
            trial.save(update_fields=["data"])
    Rewrite.objects.filter(attempt__annotator=annotator).update(question=ERASED, model_answer="")
    for item in (
        *Item.objects.filter(claim__attempt__annotator=annotator),
        *derived_from(annotator.attempts.all()),
    ):
        item.data["question"] = ERASED
        item.save(update_fields=["data"])
        projects.set_task_data(item.task_id, item.data)
    for attempt in annotator.attempts.all():
        attempt.question, attempt.model_answer, attempt.question_digest = ERASED, "", secrets.token_hex(32)
        attempt.panel, attempt.correction = [said | {"answer": ""} for said in attempt.panel], ""
        attempt.save()
    for ask in annotator.asks.all():
        ask.question, ask.question_digest, ask.is_open = ERASED, secrets.token_hex(32), False
        ask.save()
    Call.objects.filter(ask__annotator=annotator).update(state=Call.State.FAILED, reply={})
