"""Takes a person's votes out of the count, or back in. The study and the annotator are locked."""

from typing import cast

from django.db import transaction
from django.db.models import QuerySet

from stumper._api.people import Recount
from stumper_plugin import direct
from stumper_plugin.kinds import kind_of
from stumper_plugin.models import Annotator, Item, Round, Vote
from stumper_plugin.studio import projects
from stumper_plugin.work import items

# It stands for what an erased person had typed.
ERASED = "(erased)"
_AT_ONCE = 500


def set_excluded(annotator: Annotator, excluded: bool, trained_rounds: bool) -> Recount:
    study, own, changes = annotator.study, annotator.pseudonym, annotator.excluded != excluded
    annotator.excluded = excluded
    annotator.save(update_fields=["excluded"])
    # Votes that a pause has set aside stay so, and change no round.
    aside = annotator.votes.filter(set_aside=True).values("item")
    served = annotator.exposures.filter(served_at__isnull=False).exclude(item__in=aside)
    touched = list(_trained_rounds(annotator).filter(pk__in=served.values("item__round")))
    # A round that has been recounted for them once follows them from then on.
    kept = [round for round in touched if not trained_rounds and not round.affected_by.get(own)]
    for round in touched:
        if round not in kept and (changes or own in round.affected_by):
            round.affected_by[own] = True
        elif changes and round.affected_by.pop(own, None) is None:
            round.affected_by[own] = False
        round.save(update_fields=["affected_by"])
    votes = annotator.votes.filter(set_aside=False).exclude(excluded=excluded)
    if not excluded and annotator.qualification == Annotator.Qualification.FAILED:
        votes = votes.filter(provisional=False)
    changed = _recount(annotator, votes.exclude(item__round__in=kept), excluded=excluded)
    kind_of(study.settings).after_recount(
        annotator, study.rounds.exclude(pk__in=[round.pk for round in kept])
    )
    return {
        "votes_changed": changed,
        "votes_in_trained_rounds": votes.count(),
        "affected_rounds": [round.number for round in touched if own in round.affected_by],
    }


def reject_provisional(annotator: Annotator) -> Recount:
    """No model has been trained on them, since their round has waited."""
    changed = _recount(annotator, annotator.votes.filter(provisional=True, excluded=False), excluded=True)
    kind_of(annotator.study.settings).after_recount(annotator, annotator.study.rounds.all())
    return {"votes_changed": changed}


def approve_provisional(annotator: Annotator) -> None:
    """Those that a rejection had excluded come back, except in rounds that have been trained on since."""
    kind, votes = kind_of(annotator.study.settings), annotator.votes.filter(provisional=True)
    items.mark_all_due(kind.resting_on(votes))
    were_rejected = not annotator.excluded and votes.filter(excluded=True, set_aside=False).exists()
    votes.update(provisional=False)
    if were_rejected:
        set_excluded(annotator, False, trained_rounds=False)


def set_aside_due() -> None:
    """Sets aside the votes of those whom their checks have paused. It takes the locks that it needs.

    The request that pauses someone holds their lock, and so must not wait for the study's.
    """
    for due in Annotator.objects.filter(recount_due=True).select_related("study"):
        with transaction.atomic():
            due.study.lock()
            if annotator := direct.one(Annotator, id=due.pk, recount_due=True, lock=True):
                _set_aside(annotator)


def _set_aside(annotator: Annotator) -> None:
    study, kind = annotator.study, kind_of(annotator.study.settings)
    verified = [rules.name for rules in kind.stages(study.settings) if rules.is_verified_by_others]
    votes = annotator.votes.exclude(item__stage__name__in=verified)
    _recount(
        annotator, votes.exclude(item__round__in=_trained_rounds(annotator)), excluded=True, set_aside=True
    )
    kind.after_recount(annotator, study.rounds.none())
    direct.change(annotator, recount_due=False)


def bring_back(annotator: Annotator) -> Recount:
    """Counts the votes that a pause has set aside. A round that was trained on meanwhile is marked."""
    annotator.recount_due = False
    votes = annotator.votes.filter(set_aside=True)
    affected = list(_trained_rounds(annotator).filter(pk__in=votes.values("item__round")))
    for round in affected:
        round.affected_by[annotator.pseudonym] = True
        round.save(update_fields=["affected_by"])
    if changed := _recount(annotator, votes, excluded=False, set_aside=False):
        kind_of(annotator.study.settings).after_recount(annotator, annotator.study.rounds.none())
    return {"votes_changed": changed, "affected_rounds": [round.number for round in affected]}


def _trained_rounds(annotator: Annotator) -> QuerySet[Round]:
    last = kind_of(annotator.study.settings).trained_through(annotator.study)
    return annotator.study.rounds.filter(number__range=(1, last)).order_by("number")


def _recount(annotator: Annotator, votes: QuerySet[Vote], **changes: bool) -> int:
    ids = list(votes.values_list("pk", flat=True))
    for start in range(0, len(ids), _AT_ONCE):
        batch = annotator.votes.filter(pk__in=ids[start : start + _AT_ONCE])
        batch.update(**changes)
        # Items before their tasks, as a vote locks them.
        touched = Item.objects.filter(pk__in=batch.values("item")).order_by("pk")
        list(touched.select_for_update(no_key=True).values_list("pk"))
        copies = batch.exclude(annotation_id=None).values_list("annotation_id", flat=True)
        projects.set_skipped(cast(list[int], list(copies)), changes["excluded"])
        kind_of(annotator.study.settings).recount(annotator.study, batch)
    return len(ids)
