"""Serves checks, to qualify people or among their tasks, and acts on the answers. The annotator is locked."""

from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from stumper._core.rules import qualifying, watching
from stumper_plugin import direct
from stumper_plugin.crowd import ledger, visits
from stumper_plugin.crowd.ledger import Habits
from stumper_plugin.crowd.models import Check, Trial
from stumper_plugin.errors import (
    already_answered,
    already_judged,
    already_left,
    no_longer_open,
    not_a_writer,
    not_judging,
)
from stumper_plugin.kinds import judging_panel, kind_of, rules_of
from stumper_plugin.models import Annotator, Stage
from stumper_plugin.work import checks, returned

_ENDS = {
    "review": Annotator.Qualification.IN_REVIEW,
    "passed": Annotator.Qualification.PASSED,
    "failed": Annotator.Qualification.FAILED,
}
_REASONS_TO_PAUSE = {
    "correct": "got {passed} of their last {count} checks right",
    "accepted_right": "refused {failed} of the last {count} right answers that checks showed them",
    "refused_wrong": "accepted {failed} of the last {count} wrong answers that checks showed them",
}
# Someone who has had them all comes here at every task.
_ANY_UNTRIED = """
    SELECT 1 FROM stumper_crowd_check WHERE study_id = %s AND NOT retired
    AND id NOT IN (SELECT known_id FROM stumper_crowd_trial WHERE annotator_id = %s) LIMIT 1
"""


def held(annotator: Annotator) -> Trial | None:
    return direct.one(Trial, annotator_id=annotator.pk, state=Trial.State.OPEN)


def served(annotator: Annotator, task_id: int) -> Trial | None:
    return annotator.trials.filter(known__task_id=task_id).first()


def is_qualifying(annotator: Annotator) -> bool:
    return annotator.qualification == Annotator.Qualification.QUALIFYING


def first_stage(annotator: Annotator, stage: Stage) -> Stage:
    """Where someone goes now whose work is in this stage. It needs no lock."""
    if is_qualifying(annotator):
        elsewhere = kind_of(annotator.study.settings).checker.qualifying_stage(stage)
        if elsewhere != stage and _step(annotator, elsewhere).name not in _ENDS:
            return elsewhere
    return stage


def to_qualify(annotator: Annotator, stage: Stage) -> Trial | None:
    """The next qualifying task. Where there is none, qualification ends."""
    if rules_of(stage).qualifies_by_work:
        return None
    if is_qualifying(annotator) and (step := _move_on(annotator, stage)).name not in _ENDS:
        if returned.too_many(annotator, stage):
            return returned.serve_first(annotator, stage, step.name)
        return _serve(annotator, stage, step.name) or returned.serve_first(annotator, stage, step.name)
    return None


def to_watch(annotator: Annotator, stage: Stage) -> Trial | None:
    """A check that is due stays so until there is one to give."""
    if trial := returned.serve_due(annotator, stage):
        return trial
    if _is_due(annotator) and direct.run(_ANY_UNTRIED, [annotator.study_id, annotator.pk]):
        return _serve(annotator, stage, Trial.Purpose.WATCH)
    return None


def count_vote(annotator: Annotator, stage: Stage) -> None:
    annotator.position += rules_of(stage).has_checks and not _is_due(annotator)


def answer(annotator: Annotator, trial: Trial, sent: dict[str, Any], habits: Habits) -> dict[str, Any]:
    """Every reply is the one that an item would give."""
    if trial.state != Trial.State.DONE:
        _must_be_open(trial)
    if trial.sent is None:
        _store(annotator, trial, sent, habits)
    elif trial.sent != sent:
        raise already_answered()
    return dict(trial.panel) if _is_judging(trial) else {}


def _store(annotator: Annotator, trial: Trial, sent: dict[str, Any], habits: Habits) -> None:
    checker = kind_of(annotator.study.settings).checker
    trial.answer, trial.sure, trial.seen_before = checker.read(trial, sent)
    trial.sent = sent
    checks.grade(trial)
    ledger.book(annotator, trial.stage, trial.seen_before, habits)
    if others := checker.to_judge(trial):
        trial.panel, trial.expires_at = judging_panel(sent, others), annotator.study.lease_end()
        trial.save()
    else:
        _finish(annotator, trial)


def _is_judging(trial: Trial) -> bool:
    return trial.expires_at is not None


def judge(annotator: Annotator, trial: Trial, accepted: list[bool]) -> None:
    if trial.state == Trial.State.DONE:
        if trial.judgments != accepted:
            raise already_judged()
        return
    if not _is_judging(trial) or len(accepted) != len(trial.panel["judging"]["others"]):
        raise not_judging()
    trial.judgments = accepted
    checks.grade(trial)
    ledger.book_time(annotator, trial.stage)
    _finish(annotator, trial)


def _finish(annotator: Annotator, trial: Trial) -> None:
    trial.state, trial.expires_at = Trial.State.DONE, None
    trial.save()
    _count(annotator, trial)
    if trial.purpose == Trial.Purpose.WATCH:
        _pause_if_failing(annotator)
    visits.count_task(annotator)


def _count(annotator: Annotator, trial: Trial) -> None:
    if trial.purpose == Trial.Purpose.WATCH:
        direct.change(annotator, position=annotator.position + 1)
    elif is_qualifying(annotator):
        _move_on(annotator, trial.stage)


def _must_be_open(trial: Trial) -> None:
    if trial.state != Trial.State.OPEN:
        raise no_longer_open() if trial.state == Trial.State.RETURNED else already_left()


def refuse_writing_on(annotator: Annotator, task_id: int) -> None:
    """If the task is a check, it is refused just as an item of its stage is, or that would give it away."""
    if trial := served(annotator, task_id):
        _must_be_open(trial)
        raise not_a_writer()


def skip(annotator: Annotator, trial: Trial) -> None:
    _must_be_open(trial)
    ledger.tick(annotator)
    if _is_judging(trial):
        _finish(annotator, trial)
    else:
        direct.change(trial, state=Trial.State.SKIPPED)
        # Otherwise a run of skips would use up all of their checks.
        _count(annotator, trial)


def renew(annotator: Annotator, trial: Trial) -> Trial:
    _must_be_open(trial)
    if _is_judging(trial):
        direct.change(trial, expires_at=annotator.study.lease_end())
    return trial


def give_back(annotator: Annotator) -> None:
    """One that they have answered stands, and any other is as if it had never been served."""
    if (trial := held(annotator)) and _is_judging(trial):
        _finish(annotator, trial)
    elif trial:
        trial.delete()


def put_aside(annotator: Annotator, trial: Trial) -> None:
    """For one that did not load. It is not graded, and comes again later."""
    if _is_judging(trial):
        _finish(annotator, trial)
    else:
        direct.change(trial, state=Trial.State.RETURNED)
        # As after a skip, the next task is no check.
        _count(annotator, trial)


def expire() -> None:
    """Ends the checks of those who have left at the second step. It takes the locks that it needs."""
    overdue = Trial.objects.filter(state=Trial.State.OPEN, expires_at__lt=timezone.now())
    for annotator_id in overdue.values_list("annotator", flat=True):
        with transaction.atomic():
            [annotator] = direct.every(Annotator, id=annotator_id, lock=True)
            if trial := overdue.filter(annotator=annotator).first():
                _finish(annotator, trial)


def _is_due(annotator: Annotator) -> bool:
    study = annotator.study
    return watching.is_check(f"{study.uid}:{annotator.pk}", annotator.position, study.settings.quality)


def _unused(annotator: Annotator, stage: Stage) -> QuerySet[Check]:
    if not rules_of(stage).has_checks:
        return Check.objects.none()
    fair = kind_of(annotator.study.settings).checker.open_to(annotator, stage)
    return fair.filter(retired=False).exclude(pk__in=annotator.trials.values("known"))


def _serve(annotator: Annotator, stage: Stage, purpose: str) -> Trial | None:
    if (check := _unused(annotator, stage).order_by("?").first()) is None:
        return None
    trial = Trial(annotator=annotator, known=check, stage=stage, purpose=purpose)
    kind_of(annotator.study.settings).checker.serve(trial)
    trial.save()
    return trial


def _step(annotator: Annotator, stage: Stage) -> qualifying.Step:
    ended = annotator.trials.filter(known__retired=False, state__in=Trial.ENDED).order_by("pk")
    results = [
        qualifying.CheckResult(bool(trial.correct), trial.seen_before, trial.misjudged) for trial in ended
    ]
    any_left = _unused(annotator, stage).exists() or bool(returned.of(annotator, stage))
    return qualifying.next_step(results, any_left, annotator.study.settings.quality)


def _move_on(annotator: Annotator, stage: Stage) -> qualifying.Step:
    if (step := _step(annotator, stage)).name in _ENDS and not _is_put_off(annotator):
        annotator.qualification, annotator.rejection = _ENDS[step.name], step.reason
        annotator.save(update_fields=["qualification", "rejection"])
    return step


def _is_put_off(annotator: Annotator) -> bool:
    """Someone whose group has no checks works meanwhile, and qualifies if they come to one that has."""
    quality, untried = annotator.study.settings.quality, not annotator.role and not annotator.trials.exists()
    asked = quality.tasks_to_qualify
    return bool(asked) and untried and annotator.study.checks.filter(retired=False).exists()


def _pause_if_failing(annotator: Annotator) -> None:
    """Each grade is watched apart, so good answers cannot cover for accepting or refusing everything."""
    watched = annotator.trials.filter(purpose=Trial.Purpose.WATCH, forgiven=False).order_by("-pk")
    for grade, reason in _REASONS_TO_PAUSE.items():
        graded = watched.filter(**{f"{grade}__isnull": False}).values_list(grade, flat=True)
        latest = list(graded[: watching.WINDOW])
        if watching.should_pause(latest, annotator.study.settings.quality):
            why = reason.format(passed=sum(latest), failed=latest.count(False), count=len(latest))
            direct.change(annotator, paused=why, recount_due=True)
            return
