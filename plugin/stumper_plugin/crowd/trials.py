"""Serves checks, to qualify people or among their tasks, and acts on the answers. The annotator is locked."""

from typing import Any

from django.db.models import QuerySet

from stumper._rules import qualifying, watching
from stumper_plugin import direct
from stumper_plugin.crowd import ledger
from stumper_plugin.crowd.models import Check, Trial
from stumper_plugin.errors import already_answered, already_left
from stumper_plugin.kinds import kind_of, rules_of
from stumper_plugin.models import Annotator, Stage

_ENDS = {
    "review": Annotator.Qualification.IN_REVIEW,
    "passed": Annotator.Qualification.PASSED,
    "failed": Annotator.Qualification.FAILED,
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
        return _serve(annotator, stage, step.name)
    return None


def to_watch(annotator: Annotator, stage: Stage) -> Trial | None:
    """A check that is due stays so until there is one to give."""
    if _is_due(annotator) and direct.run(_ANY_UNTRIED, [annotator.study_id, annotator.pk]):
        return _serve(annotator, stage, Trial.Purpose.WATCH)
    return None


def count_vote(annotator: Annotator, stage: Stage) -> None:
    annotator.position += rules_of(stage).has_checks and not _is_due(annotator)


def answer(annotator: Annotator, trial: Trial, sent: dict[str, Any]) -> None:
    """Every reply is the one that an item would give."""
    if trial.state == Trial.State.DONE:
        if trial.sent != sent:
            raise already_answered()
        return
    if trial.state == Trial.State.SKIPPED:
        raise already_left()
    checker = kind_of(annotator.study.settings).checker
    trial.answer, trial.sure, trial.seen_before = checker.read(trial, sent)
    if not trial.seen_before and not trial.known.retired:
        trial.correct = checker.is_right(trial.known, trial.answer)
    trial.state, trial.sent = Trial.State.DONE, sent
    trial.save()
    if trial.purpose == Trial.Purpose.WATCH:
        annotator.position += 1
        _pause_if_failing(annotator)
    elif is_qualifying(annotator):
        _move_on(annotator, trial.stage)
    ledger.book(annotator, trial.stage, trial.seen_before)


def skip(annotator: Annotator, trial: Trial) -> None:
    if trial.state != Trial.State.OPEN:
        raise already_left()
    trial.state = Trial.State.SKIPPED
    trial.save(update_fields=["state"])
    ledger.tick(annotator)
    if trial.purpose == Trial.Purpose.WATCH:
        # Otherwise a run of skips would use up all of their checks.
        annotator.position += 1
        annotator.save(update_fields=["position"])
    elif is_qualifying(annotator):
        _move_on(annotator, trial.stage)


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
    ended = annotator.trials.filter(known__retired=False).exclude(state=Trial.State.OPEN).order_by("pk")
    results = [qualifying.Result(bool(each.correct), each.seen_before) for each in ended]
    return qualifying.next_step(results, _unused(annotator, stage).exists(), annotator.study.settings.quality)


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
    scored = annotator.trials.filter(purpose=Trial.Purpose.WATCH, forgiven=False, correct__isnull=False)
    latest = list(map(bool, scored.order_by("-pk").values_list("correct", flat=True)[: watching.WINDOW]))
    if not annotator.paused and watching.should_pause(latest, annotator.study.settings.quality):
        annotator.paused = f"got {sum(latest)} of their last {len(latest)} checks right"
        annotator.save(update_fields=["paused"])
