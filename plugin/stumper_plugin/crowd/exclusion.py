"""Takes a person's votes out of the count, or back in. The study and the annotator are locked."""

from typing import Any

from stumper_plugin.kinds import kind_of
from stumper_plugin.models import Annotator

# It stands for what an erased person had typed.
ERASED = "(erased)"


def set_excluded(annotator: Annotator, excluded: bool, trained_rounds: bool) -> dict[str, Any]:
    study, kind = annotator.study, kind_of(annotator.study.settings)
    own, changes = annotator.pseudonym, annotator.excluded != excluded
    annotator.excluded = excluded
    annotator.save(update_fields=["excluded"])
    trained = study.rounds.filter(number__range=(1, kind.trained_through(study))).order_by("number")
    touched = list(
        trained.filter(pk__in=annotator.exposures.filter(served_at__isnull=False).values("item__round"))
    )
    # A round that has been recounted for them once follows them from then on.
    kept = [each for each in touched if not trained_rounds and not each.affected_by.get(own)]
    for round in touched:
        if round not in kept and (changes or own in round.affected_by):
            round.affected_by[own] = True
        elif changes and round.affected_by.pop(own, None) is None:
            round.affected_by[own] = False
        round.save(update_fields=["affected_by"])
    votes = annotator.votes.exclude(excluded=excluded)
    changed = list(votes.exclude(item__round__in=kept).values_list("pk", flat=True))
    for start in range(0, len(changed), 500):
        batch = annotator.votes.filter(pk__in=changed[start : start + 500])
        batch.update(excluded=excluded)
        kind.recount(study, batch)
    kind.after_recount(annotator, study.rounds.exclude(pk__in=[each.pk for each in kept]))
    return {
        "votes_changed": len(changed),
        "votes_in_trained_rounds": votes.count(),
        "affected_rounds": [each.number for each in touched if own in each.affected_by],
    }
