"""Ending a task, with an answer or without."""

from typing import Any

from django.db import transaction
from django.utils import timezone

from stumper._validation import validate
from stumper_plugin.errors import Refused
from stumper_plugin.kinds import rules_of
from stumper_plugin.models import Annotator, Exposure, Slot, Stage, Vote
from stumper_plugin.studio import projects, results
from stumper_plugin.work import items, leases


@transaction.atomic
def submit(annotator: Annotator, task_id: int, values: dict[str, Any]) -> Vote:
    """Stores the vote and its annotation together. Sending the same vote again is safe."""
    leases.lock_annotator(annotator)
    if earlier := annotator.votes.filter(item__task_id=task_id).first():
        if earlier.data != _checked(earlier.item.stage, values):
            raise Refused(409, "gone", "You have already answered this task, and that answer stands.")
        return earlier
    with leases.holding(annotator, task_id) as lease:
        item, started = lease.item, lease.exposure.served_at or timezone.now()
        rules = rules_of(item.stage)
        vote = Vote.objects.create(
            slot=lease.slot,
            item=item,
            annotator=annotator,
            data=_checked(item.stage, values),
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
    return vote


def skip(annotator: Annotator, task_id: int) -> None:
    with leases.holding(annotator, task_id) as lease:
        Exposure.objects.filter(pk=lease.exposure.pk).update(state=Exposure.State.SKIPPED)
        items.release(lease.slot)


def _checked(stage: Stage, values: dict[str, Any]) -> dict[str, Any]:
    return validate(rules_of(stage).form, values).model_dump(exclude_none=True)
