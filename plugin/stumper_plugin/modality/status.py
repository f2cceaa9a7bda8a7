"""What `status` says of a modality study."""

from collections import Counter, defaultdict
from typing import Any

from stumper._rules.modalities import group_of, key_of
from stumper._rules.solvable import MOST_CHANCE, Poll, chance
from stumper_plugin.modality import excerpts, groups, sampling
from stumper_plugin.modality.escalation import random_alone, verdicts_of
from stumper_plugin.modality.extend import status as extension
from stumper_plugin.modality.models import Ballot, Instance, Pick
from stumper_plugin.modality.records import absent
from stumper_plugin.modality.study import all_subsets, settings_of
from stumper_plugin.models import Exposure, Slot, Study


def overview(study: Study) -> dict[str, Any]:
    extended = extension.overview(study)
    # Early, so that no cut can seem done while its ballots seem not to exist.
    cuts_due = excerpts.awaited(study).count()
    sampled = list(study.instances.filter(sampled=True).select_related("clip").defer("parts", "columns"))
    alone = random_alone(verdicts_of(study))
    found = {
        **sampling.summary(study),
        **extended,
        "cuts_due": cuts_due,
        "absent": _absent(study, sampled),
        "groups": _groups(study),
        "solved_alone": alone.count(True),
        "unsolved_alone": alone.count(False),
        "unknown_alone": alone.count(None),
        "suspects": sum(each.suspect for each in sampled),
        "dropped": sum(each.dropped for each in sampled),
        "thresholds": _thresholds(study, sampled),
        "people_needed": groups.people_needed(study),
    }
    return {**found, "warnings": _warnings(study, found) + extension.warnings(study, found)}


def _absent(study: Study, sampled: list[Instance]) -> list[dict[str, Any]]:
    clips = defaultdict(list)
    for instance in sampled:
        for modality, reason in absent(instance, settings_of(study)).items():
            clips[modality, reason].append(instance.clip.name)
    return [
        {"modality": modality, "reason": reason, "questions": len(names), "clips": sorted(set(names))[:3]}
        for (modality, reason), names in sorted(clips.items(), key=lambda each: (-len(each[1]), each[0]))
    ]


def _groups(study: Study) -> list[dict[str, Any]]:
    outcomes: dict[str, Counter[str]] = defaultdict(Counter)
    ballots = Ballot.objects.filter(item__stage__study=study)
    for name, solvable, filtered in ballots.values_list("item__stage__name", "solvable", "filtered"):
        outcomes[name]["filtered" if filtered else _OUTCOMES[solvable]] += 1
    picks = Pick.objects.filter(ballot__in=ballots, vote__excluded=False)
    votes, members = (
        Counter(picks.values_list("ballot__item__stage__name", "seen_before")),
        groups.members(study),
    )
    return [
        {
            "name": name,
            "modality": key_of(subset),
            "people": len(members[name]),
            "votes": votes[name, False],
            "seen_before": votes[name, True],
            **{outcome: outcomes[name][outcome] for outcome in (*_OUTCOMES.values(), "filtered")},
        }
        for subset in all_subsets(settings_of(study))
        if (name := group_of(subset)) in outcomes or len(subset) < 2
    ]


_OUTCOMES = {True: "solvable", False: "unsolvable", None: "pending"}


def _thresholds(study: Study, sampled: list[Instance]) -> list[dict[str, Any]]:
    settings = settings_of(study)
    polls = [(Poll(each.options, [], settings.votes, settings.min_correct), each.gold) for each in sampled]
    counts = Counter((len(poll.options), poll.needed(gold), poll.guess(gold)) for poll, gold in polls)
    return [
        {
            "options": options,
            "correct": needed,
            "votes": settings.votes,
            "chance": chance(settings.votes, needed, guess),
            "questions": count,
        }
        for (options, needed, guess), count in sorted(counts.items())
    ]


def _warnings(study: Study, found: dict[str, Any]) -> list[str]:
    warnings = list(found["warnings"])
    if needed := found["people_needed"]:
        each = ", ".join(f"{name} {count}" for name, count in needed.items())
        warnings.append(
            f"Too few people: invite {sum(needed.values())} more who have not met these clips ({each}), "
            "or close the round with `stumper advance`."
        )
    elif _has_stalled(study):
        warnings.append(
            "Tasks are open, and nobody has taken one for a while. If people have left, invite others: "
            "everyone with a working link counts as willing until you revoke it."
        )
    if found["suspects"]:
        warnings.append(f"Gold answers that look wrong: {found['suspects']}. See `stumper suspects`.")
    if (most := max((each["chance"] for each in found["thresholds"]), default=0)) > MOST_CHANCE:
        warnings.append(f"With these settings, guessing alone solves up to {most:.0%} of questions.")
    return warnings


def _has_stalled(study: Study) -> bool:
    since = study.lately()
    return (
        Slot.objects.filter(stage__study=study, state=Slot.State.OPEN, item__ballot__isnull=False).exists()
        and not study.annotators.filter(created_at__gt=since).exists()
        and not Exposure.objects.filter(annotator__study=study, served_at__gt=since).exists()
    )
