"""Which slot a person gets next."""

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from stumper_plugin.crowd import ledger, trials
from stumper_plugin.crowd.models import Trial
from stumper_plugin.kinds import Lease, kind_of, rules_of
from stumper_plugin.models import Annotator, Slot, Stage
from stumper_plugin.work import leases
from stumper_plugin.work.items import shut_out

# Changing stage reloads the page, so people stay until older work elsewhere is this many media behind.
STAY_WITHIN = 10


def next_stage(annotator: Annotator, current: Stage | None = None) -> Stage | None:
    """Where this person's next task is. Reserves no slot, since link previews come here too."""
    if held := leases.held_slot(annotator) or trials.held(annotator):
        return held.stage
    if not annotator.may_work:
        return None
    kind_of(annotator.study.settings).place(annotator)
    waiting = []
    for order, stage in enumerate(annotator.study.stages.all()):
        if (rank := _available(annotator, stage).values_list("rank", flat=True).first()) is not None:
            waiting.append((rank - STAY_WITHIN * (stage == current), order, stage))
    return trials.first_stage(annotator, min(waiting)[-1]) if waiting else None


@transaction.atomic
def claim(annotator: Annotator, stage: Stage) -> Lease | Trial | None:
    """The task that this person holds in the stage, or else a new one, oldest medium first."""
    leases.lock_annotator(annotator)
    if task := _claim(annotator, stage):
        ledger.tick(annotator)
    return task


def _claim(annotator: Annotator, stage: Stage) -> Lease | Trial | None:
    if (held := leases.held_slot(annotator) or trials.held(annotator)) and held.stage != stage:
        return None
    if task := (leases.renew(annotator, held.item_id) if isinstance(held, Slot) else held):
        return task
    if annotator.may_work and (trial := trials.to_qualify(annotator, stage)):
        return trial
    # Qualification may have ended just now.
    if not annotator.may_work:
        return None
    if trial := trials.to_watch(annotator, stage):
        return trial
    slot = _available(annotator, stage).select_for_update(no_key=True, skip_locked=True).first()
    return leases.grant(annotator, slot) if slot else None


def _available(annotator: Annotator, stage: Stage) -> QuerySet[Slot]:
    if not annotator.works_in(stage.name):
        return Slot.objects.none()
    slots = stage.slots.filter(
        ~Exists(shut_out(annotator).filter(item=OuterRef("item"))), state=Slot.State.OPEN
    )
    return rules_of(stage).narrow(slots, annotator).order_by("rank", "id")
