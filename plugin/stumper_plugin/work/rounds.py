"""A round's life: media join it, a manager may close its stages, and it ends when all is settled."""

from typing import Any

from django.db import transaction
from django.db.models import Count, Q
from django.utils import timezone

from stumper import InputError
from stumper_plugin.errors import Refused
from stumper_plugin.kinds import kind_of, rules_of
from stumper_plugin.models import Item, Round, Slot, Study
from stumper_plugin.studio import projects
from stumper_plugin.work import items

# More at once would hold the locks for long. The sweep admits the rest.
ADMIT_AT_ONCE = 100


def current_round(study: Study) -> Round | None:
    return study.rounds.filter(finished_at=None).first()


@transaction.atomic
def admit_waiting_media(study: Study) -> None:
    """New media join the running round until its first stage is closed. Then they wait for the next."""
    study.lock()
    round = current_round(study)
    if round and round.closed_stages:
        return
    for medium in study.media.filter(round=None).order_by("number")[:ADMIT_AT_ONCE]:
        round = round or Round.objects.create(study=study, number=study.rounds.count() + 1)
        medium.round = round
        medium.save(update_fields=["round"])
        kind_of(study.settings).open_medium(medium, round)


@transaction.atomic
def settle(item_id: int) -> None:
    """Draws the consequences of an item's votes, and ends the round after its last item."""
    study = Study.objects.filter(stages__items=item_id).first()
    if study is None:
        return
    study.lock()
    item = items.lock_item(item_id)
    if item.due_at is None:
        return
    rules_of(item.stage).settle(item)
    item.due_at, item.settled = None, not items.has_live_slots(item)
    item.save(update_fields=["due_at", "settled"])
    if item.settled:
        projects.mark_labeled(item.task_id)
        more_to_come = not item.round.closed_stages and study.media.filter(round=None).exists()
        if not more_to_come and not item.round.items.filter(settled=False).exists():
            Round.objects.filter(pk=item.round_id, finished_at=None).update(finished_at=timezone.now())
            admit_waiting_media(study)


@transaction.atomic
def advance(study: Study, *, expected: str | None, dry_run: bool) -> dict[str, Any]:
    """Closes the first stage that still has work, and says what that leaves out."""
    study.lock()
    names = [stage.name for stage in study.stages.all()]
    if expected not in (None, *names):
        raise InputError(f"the stage must be {' or '.join(names)}, not {expected!r}")
    round = current_round(study)
    if round is None:
        raise Refused(409, "no_round", f"{study.name} has no running round; add images to start one")
    unclosed = study.stages.filter(position__gte=round.closed_stages)
    stage = unclosed.filter(items__round=round, items__slots__state__in=Slot.LIVE).first()
    if stage is None:
        raise Refused(
            409, "nothing_open", f"round {round.number} has nothing left to close; it is about to move on"
        )
    if expected not in (None, stage.name):
        raise Refused(
            409, "other_stage", f"the stage that would close now is {stage.name}, and not {expected}"
        )
    slots = stage.slots.filter(item__in=round.items.all(), state__in=Slot.LIVE)
    left = slots.aggregate(
        items_unfinished=Count("item", distinct=True),
        slots_closed=Count("pk", filter=Q(state=Slot.State.OPEN)),
        slots_in_progress=Count("pk", filter=Q(state=Slot.State.LEASED)),
    )
    if not dry_run:
        Round.objects.filter(pk=round.pk).update(closed_stages=stage.position + 1)
        # The sweep wakes the workers for these, however many there are.
        Item.objects.filter(round=round, stage=stage, settled=False).update(due_at=timezone.now())
        items.close_slots(slots)
    return {"round": round.number, "stage": stage.name, **left}
