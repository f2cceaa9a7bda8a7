"""Which groups can solve a check. Callers lock the study."""

from collections.abc import Sequence

from stumper._kinds.clips.rules.modalities import Subset, group_of
from stumper._kinds.clips.rules.solvable import same_options
from stumper_plugin.clips.contract import clip_kind
from stumper_plugin.clips.models import Ballot, ClipCheck, Instance, Solver
from stumper_plugin.clips.study import clip_settings
from stumper_plugin.work import checks


def set_solvers(own: ClipCheck, solving: Sequence[Subset]) -> bool:
    """A group solves it if it is shown all of one of these subsets. Returns whether that has changed."""
    shown = clip_settings(own.instance.study).tiers
    groups = {group_of(subset) for subset in shown if any(enough <= subset for enough in solving)}
    if changed := groups != set(own.solvers.values_list("group", flat=True)):
        own.solvers.all().delete()
        Solver.objects.bulk_create(Solver(clip_check=own, group=name) for name in groups)
    return changed


def unanimous(instance: Instance) -> list[Subset]:
    """Where everyone was right and called it answerable. Lucky guesses can win a vote too."""
    same = same_options(instance.options)

    def is_sure(ballot: Ballot) -> bool:
        picks = ballot.picks.filter(seen_before=False, vote__excluded=False)
        return {(same[pick.option], pick.answerable) for pick in picks} == {(same[instance.gold], True)}

    return [
        ballot.subset for ballot in instance.ballots.filter(solvable=True) if ballot.shown and is_sure(ballot)
    ]


def follow(instance: Instance) -> None:
    """A promoted check is served only while the gold answer and the votes that it rests on stand."""
    if own := ClipCheck.objects.filter(instance=instance).first():
        set_solvers(own, unanimous(instance))
        is_data = (
            clip_kind(instance.study).exported(instance.study).filter(pk=instance.pk, dropped=False).exists()
        )
        stands = is_data and instance.gold == instance.answer
        checks.set_suspended(instance.study.checks.filter(pk=own.known_id), not stands)
