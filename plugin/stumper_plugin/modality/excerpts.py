"""An instance's cuts: asked for, taken by a worker, and stored. Callers that change rows lock the study."""

from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from stumper_plugin.modality.contract import clip_kind
from stumper_plugin.modality.models import Instance
from stumper_plugin.models import Medium, Study
from stumper_plugin.work import items

MOST_TRIES = 3
FAILED = "cutting failed; see the models worker's log, and run `stumper retry` to try again"
# A cut that is not stored by then is taken to have died with its worker.
_PATIENCE = timedelta(minutes=2)


def ask_for(instances: QuerySet[Instance]) -> None:
    instances.update(cut_due_at=timezone.now(), cut_number=F("cut_number") + 1, cut_tries=0)


def awaited(study: Study) -> QuerySet[Instance]:
    return Instance.objects.filter(cut_due_at__isnull=False, study=study, sampled=True)


def due() -> QuerySet[Instance]:
    """In the order in which they are handed out."""
    return Instance.all_pools.filter(cut_due_at__lte=timezone.now()).order_by("lot")


def take(instance_id: int) -> Instance | None:
    if (
        due()
        .filter(pk=instance_id)
        .update(cut_due_at=timezone.now() + _PATIENCE, cut_tries=F("cut_tries") + 1)
    ):
        return Instance.all_pools.select_related("study", "clip").get(pk=instance_id)
    return None


@transaction.atomic
def store(taken: Instance, parts: dict[str, dict[str, Any]], missing: dict[str, str]) -> None:
    study = taken.study
    study.lock()
    instance = Instance.all_pools.filter(
        pk=taken.pk, cut_number=taken.cut_number, cut_due_at__isnull=False
    ).first()
    if instance is None:
        return
    instance.parts, instance.missing, instance.cut_due_at = instance.parts | parts, missing, None
    if parts:
        medium = instance.medium or Medium(
            study=study,
            number=study.next_medium_number(),
            file_name=f"instance-{instance.pk}",
        )
        medium.details = {"parts": [part["file"] for part in instance.parts.values() if "file" in part]}
        medium.save()
        instance.medium = medium
    instance.save()
    clip_kind(study).on_cut(instance)


def discard(instance: Instance) -> None:
    """Removes cuts that nobody can have seen."""
    for ballot in instance.ballots.select_related("item"):
        items.delete(ballot.item)
    Medium.objects.filter(pk=instance.medium_id or 0).delete()
    Instance.objects.filter(pk=instance.pk).update(parts={}, missing={}, cut_due_at=None)


def unsample(instance: Instance) -> None:
    discard(instance)
    Instance.objects.filter(pk=instance.pk).update(sampled=False, sensitive_to="")
