"""Holding a slot: granted, renewed by activity, and lost by expiry."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from stumper_plugin.crowd import ledger
from stumper_plugin.errors import Refused, already_left
from stumper_plugin.kinds import Lease, rules_of
from stumper_plugin.models import Annotator, Exposure, Slot
from stumper_plugin.work.items import lock_item, release


def lock_annotator(annotator: Annotator) -> None:
    """Puts one person's double clicks and second tabs in single file, and reads their row afresh."""
    same_link = Annotator.objects.filter(pk=annotator.pk, link_digest=annotator.link_digest)
    if (now := same_link.select_for_update(no_key=True).values().first()) is None:
        raise Refused(403, "signed_out", "Your link no longer works.")
    vars(annotator).update(now)


def held_slot(annotator: Annotator) -> Slot | None:
    return annotator.slots.filter(state=Slot.State.LEASED).select_related("stage").first()


def grant(annotator: Annotator, slot: Slot) -> Lease:
    now = timezone.now()
    slot.state, slot.annotator, slot.leased_at, slot.expires_at = (
        Slot.State.LEASED,
        annotator,
        now,
        _end(annotator),
    )
    slot.save()
    exposure, _ = Exposure.objects.get_or_create(
        annotator=annotator, item=slot.item, defaults={"served_at": now}
    )
    lease = Lease(annotator, slot.item, slot, exposure)
    rules_of(slot.stage).on_serve(lease)
    return lease


def renew(annotator: Annotator, item_id: int) -> Lease | None:
    item = lock_item(item_id)
    slot = (
        item.slots.filter(annotator=annotator, state=Slot.State.LEASED).select_for_update(no_key=True).first()
    )
    if slot is None:
        return None
    slot.expires_at = _end(annotator)
    slot.save(update_fields=["expires_at"])
    return Lease(annotator, item, slot, annotator.exposures.get(item=item))


@contextmanager
def holding(annotator: Annotator, task_id: int) -> Iterator[Lease]:
    """A transaction in which this person is sure to hold this task."""
    with transaction.atomic():
        lock_annotator(annotator)
        exposure = annotator.exposures.filter(item__task_id=task_id, served_at__isnull=False).first()
        if exposure is None:
            raise Refused(403, "not_yours", "This is not your task.")
        if exposure.state != Exposure.State.OPEN:
            raise already_left()
        ledger.tick(annotator)
        yield renew(annotator, exposure.item_id) or _take_again(annotator, exposure)


def _take_again(annotator: Annotator, exposure: Exposure) -> Lease:
    """Work done after a lease ran out still counts, if the item has room for it."""
    free = exposure.item.slots.filter(state=Slot.State.OPEN).select_for_update(no_key=True, skip_locked=True)
    if not annotator.may_work or held_slot(annotator) or (slot := free.first()) is None:
        raise Refused(
            409, "gone", "Your time on this task ran out and it is no longer open, so this was not saved."
        )
    return grant(annotator, slot)


def give_back(annotator: Annotator) -> None:
    if (held := held_slot(annotator)) and (lease := renew(annotator, held.item_id)):
        release(lease.slot)


def expire() -> None:
    overdue = Slot.objects.filter(state=Slot.State.LEASED, expires_at__lt=timezone.now())
    for slot_id, item_id in overdue.values_list("pk", "item"):
        with transaction.atomic():
            lock_item(item_id)
            if slot := overdue.filter(pk=slot_id).select_for_update(no_key=True).first():
                release(slot)


def _end(annotator: Annotator) -> datetime:
    return timezone.now() + timedelta(minutes=annotator.study.settings.lease_minutes)
