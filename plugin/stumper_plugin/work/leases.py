"""Holding a slot: granted, renewed by activity, and lost by expiry."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from stumper_plugin import direct
from stumper_plugin.crowd import ledger
from stumper_plugin.errors import Refused, already_left
from stumper_plugin.kinds import Lease, rules_of
from stumper_plugin.models import Annotator, Exposure, Item, Slot
from stumper_plugin.work.items import lock_item, release


def lock_annotator(annotator: Annotator) -> None:
    """Puts one person's double clicks and second tabs in single file, and reads their row afresh."""
    if (now := direct.one(Annotator, id=annotator.pk, link_digest=annotator.link_digest, lock=True)) is None:
        raise Refused(403, "signed_out", "Your link no longer works.")
    vars(annotator).update({name: value for name, value in vars(now).items() if name != "_state"})


def held_slot(annotator: Annotator) -> Slot | None:
    return direct.one(Slot, annotator_id=annotator.pk, state=Slot.State.LEASED)


def grant(annotator: Annotator, slot: Slot) -> Lease:
    now, pair = timezone.now(), {"annotator_id": annotator.pk, "item_id": slot.item_id}
    direct.change(
        slot, state=Slot.State.LEASED, annotator_id=annotator.pk, leased_at=now, expires_at=_end(annotator)
    )
    exposure = direct.one(Exposure, lock=False, **pair) or direct.insert(Exposure(**pair, served_at=now))
    lease = Lease(annotator, _item(annotator, slot.item_id, lock=False), slot, exposure)
    rules_of(lease.item.stage).on_serve(lease)
    return lease


def _item(annotator: Annotator, item_id: int, lock: bool) -> Item:
    [item] = direct.every(Item, id=item_id, lock=lock)
    item.stage = next(stage for stage in annotator.study.all_stages if stage.pk == item.stage_id)
    return item


def renew(annotator: Annotator, item_id: int) -> Lease | None:
    if lease := _lease(annotator, annotator.exposures.get(item=item_id)):
        _prolong(lease)
    return lease


def _lease(annotator: Annotator, exposure: Exposure) -> Lease | None:
    item = _item(annotator, exposure.item_id, lock=True)
    slot = direct.one(Slot, item_id=item.pk, annotator_id=annotator.pk, state=Slot.State.LEASED, lock=True)
    return Lease(annotator, item, slot, exposure) if slot else None


def _prolong(lease: Lease) -> None:
    direct.change(lease.slot, expires_at=_end(lease.annotator))


@contextmanager
def holding(annotator: Annotator, task_id: int) -> Iterator[Lease]:
    """A transaction in which this person is sure to hold this task."""
    with transaction.atomic():
        lock_annotator(annotator)
        lease = resume(annotator, served(annotator, task_id))
        _prolong(lease)
        ledger.tick(annotator)
        yield lease


def served(annotator: Annotator, task_id: int) -> Exposure | None:
    of_the_task = "WHERE annotator_id = %s AND item_id = (SELECT id FROM stumper_item WHERE task_id = %s)"
    found = direct.select(Exposure, of_the_task, [annotator.pk, task_id]) if task_id < 2**31 else []
    return next((each for each in found if each.served_at), None)


def resume(annotator: Annotator, exposure: Exposure | None) -> Lease:
    """The lease on a task that was served. The annotator is locked."""
    if exposure is None:
        raise Refused(403, "not_yours", "This is not your task.")
    if exposure.state != Exposure.State.OPEN:
        raise already_left()
    return _lease(annotator, exposure) or _take_again(annotator, exposure)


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
