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
from stumper_plugin.work.next_round import next_round

# More at once would hold the locks for long. The sweep admits the rest.
ADMIT_AT_ONCE = 100


def current_round(study: Study) -> Round | None:
    return study.rounds.filter(finished_at=None).first()


def room(study: Study, round: Round | None) -> int:
    """How many media may join now. They join until the round is full, or its first stage is closed."""
    if round and round.closed_stages:
        return 0
    if (limit := study.settings.images_per_round) is None:
        return ADMIT_AT_ONCE
    return max(0, min(ADMIT_AT_ONCE, limit - (round.media.count() if round else 0)))


@transaction.atomic
def admit_waiting_media(study: Study, after_round: int = 0) -> None:
    """With no round running, it opens the one that follows `after_round`, if that is next and may open."""
    study.lock()
    round = current_round(study)
    if round is None:
        waiting = next_round(study)
        if waiting and (waiting.number, waiting.waits_for) != (after_round + 1, "opening"):
            return
    for medium in study.media.filter(round=None).order_by("number")[: room(study, round)]:
        round = round or Round.objects.create(study=study, number=after_round + 1)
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
    if not Item.objects.filter(pk=item_id, due_at__isnull=False).exists():
        return
    item = items.lock_item(item_id)
    if item.stage.position == 0 and item.round.closed_stages and not item.exposures.exists():
        items.withdraw(item)
    else:
        rules_of(item.stage).settle(item)
        item.due_at, item.settled = None, not items.has_live_slots(item)
        item.save(update_fields=["due_at", "settled"])
        if item.settled:
            projects.mark_labeled(item.task_id)
    _end_if_complete(study)


@transaction.atomic
def end_if_complete(study: Study) -> None:
    study.lock()
    _end_if_complete(study)


def _end_if_complete(study: Study) -> None:
    if (round := current_round(study)) is None:
        return
    if round.closed_stages == len(kind_of(study.settings).stages):
        # It does not wait for tasks in progress. Their answers are stored when they come.
        unfinished = round.items.filter(due_at__isnull=False).exists()
    else:
        unfinished = round.items.filter(settled=False).exists() or bool(
            room(study, round) and study.media.filter(round=None).exists()
        )
    if not unfinished:
        round.finished_at = timezone.now()
        round.save(update_fields=["finished_at"])
        kind_of(study.settings).on_round_end(round)


@transaction.atomic
def advance(
    study: Study, *, expected: str | None, expected_round: int | None, dry_run: bool
) -> dict[str, Any]:
    """Closes the first stage that still has work, and says what that leaves out."""
    study.lock()
    names = [stage.name for stage in study.stages.all()]
    if expected not in (None, *names):
        raise InputError(f"the stage must be {' or '.join(names)}, not {expected!r}")
    round = current_round(study)
    if round is None:
        why = waiting.detail if (waiting := next_round(study)) else "Add images to start one."
        raise Refused(409, "no_round", f"{study.name} has no running round. {why}")
    if expected_round not in (None, round.number):
        raise Refused(409, "other_round", f"the running round is {round.number}, and not {expected_round}")
    unclosed = study.stages.filter(position__gte=round.closed_stages)
    stage = unclosed.filter(items__round=round, items__slots__state__in=Slot.LIVE).first()
    if stage is None and Slot.objects.filter(item__round=round, state=Slot.State.LEASED).exists():
        # Only tasks of a closed stage hold the round up.
        stage = unclosed.last()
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
        _end_if_complete(study)
    return {"round": round.number, "stage": stage.name, "ends_round": stage.name == names[-1], **left}
