"""Ending a task, with an answer or without."""

from typing import Any

from django.db import transaction
from django.utils import timezone

from stumper import InputError
from stumper._rules.identities import gives_away
from stumper._validation import validate
from stumper_plugin.crowd import ledger, trials
from stumper_plugin.errors import already_answered
from stumper_plugin.kinds import rules_of
from stumper_plugin.models import Annotator, Exposure, Slot, Stage, Vote
from stumper_plugin.studio import projects, results
from stumper_plugin.work import items, leases


@transaction.atomic
def submit(annotator: Annotator, task_id: int, values: dict[str, Any]) -> None:
    """Stores the vote and its annotation together. Sending the same vote again is safe."""
    leases.lock_annotator(annotator)
    if trial := trials.served(annotator, task_id):
        return trials.answer(annotator, trial, _checked(annotator, trial.stage, values))
    if earlier := annotator.votes.filter(item__task_id=task_id).first():
        if earlier.data != _checked(annotator, earlier.item.stage, values):
            raise already_answered()
        return None
    with leases.holding(annotator, task_id) as lease:
        item, started = lease.item, lease.exposure.served_at or timezone.now()
        rules = rules_of(item.stage)
        vote = Vote.objects.create(
            slot=lease.slot,
            item=item,
            annotator=annotator,
            data=_checked(annotator, item.stage, values),
            started_at=started,
        )
        result = results.to_result(rules.label_config, rules.accept(lease, vote))
        vote.annotation_id = projects.create_annotation(
            item.stage.project_id, task_id, annotator.user_id, result, vote.seconds
        )
        vote.save(update_fields=["annotation_id"])
        Slot.objects.filter(pk=lease.slot.pk).update(state=Slot.State.DONE, expires_at=None)
        Exposure.objects.filter(pk=lease.exposure.pk).update(state=Exposure.State.DONE)
        items.mark_due(item)
        trials.count_vote(annotator, item.stage)
        ledger.book(annotator, item.stage, "seen_before" in vote.data)
    return None


@transaction.atomic
def skip(annotator: Annotator, task_id: int) -> None:
    leases.lock_annotator(annotator)
    if trial := trials.served(annotator, task_id):
        trials.skip(annotator, trial)
        return
    with leases.holding(annotator, task_id) as lease:
        Exposure.objects.filter(pk=lease.exposure.pk).update(state=Exposure.State.SKIPPED)
        items.release(lease.slot)


def _checked(annotator: Annotator, stage: Stage, values: dict[str, Any]) -> dict[str, Any]:
    data = validate(rules_of(stage).form, values).model_dump(exclude_none=True)
    check_anonymous(annotator, *map(str, data.values()))
    return data


def check_anonymous(annotator: Annotator, *typed: str) -> None:
    """What people type is shown to others and published, so it is stopped here, before it is stored."""
    if any(gives_away(each, [annotator.name] * bool(annotator.platform)) for each in typed):
        raise InputError(
            "Please leave out e-mail addresses and participant ids: what you type may be published."
        )
