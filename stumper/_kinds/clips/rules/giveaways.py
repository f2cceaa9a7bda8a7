"""Which questions give themselves away, by a model's answers with no clip.

A model that always likes the same option is right on some questions by luck, in any order of the options.
Its sure and wrong answers show how many those are.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from stumper._kinds.clips.rules.shortcuts import FALSE_ALARMS, luck

# The first is CinePile's three orders of five.
SURENESS = (0.6, 0.75, 0.9, 0.99)


class Blind(NamedTuple):
    # Each option's mean probability over the orders.
    shares: Sequence[float]
    gold: int


class Giveaways(NamedTuple):
    """The surest first. None is listed unless the model's sure answers are right more often than by luck."""

    ids: list[str]
    sureness: float
    # Of the questions on which it is that sure.
    right: int
    wrong: int
    # How many of the right ones luck would give.
    lucky: float


def find(answers: Mapping[str, Blind]) -> Giveaways:
    """Takes the level of sureness at which luck explains the answers least."""
    surest_first = sorted(answers, key=lambda id: -max(answers[id].shares))
    levels = {}
    for level in SURENESS:
        sure = tuple(id for id in surest_first if max(answers[id].shares) >= level - 1e-6)
        levels[sure] = level
    tested = [_at(level, {id: answers[id] for id in sure}) for sure, level in levels.items() if sure]
    if not tested:
        return Giveaways([], SURENESS[0], 0, 0, 0)
    chance, best = min(tested, key=lambda test: (test[0], test[1].sureness))
    return best if chance < 2 * FALSE_ALARMS / len(tested) else tested[0][1]._replace(ids=[])


def _at(level: float, sure: Mapping[str, Blind]) -> tuple[float, Giveaways]:
    right = [id for id, answer in sure.items() if answer.shares[answer.gold] == max(answer.shares)]
    wrong = [sure[id] for id in sure.keys() - set(right)]
    lucky = min(len(right), sum(1 / (len(answer.shares) - 1) for answer in wrong))
    chances = [1 / len(answer.shares) for answer in sure.values()]
    return luck(len(right), chances), Giveaways(right, level, len(right), len(wrong), lucky)
