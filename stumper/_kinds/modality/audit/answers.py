"""A question's distinct answers. Copies of an option count as one, as they do for a crowd."""

from collections.abc import Callable, Iterable, Sequence

from stumper._kinds.clips.instances import InstanceRow
from stumper._kinds.clips.rules.giveaways import Blind
from stumper._kinds.clips.rules.shortcuts import Guess, highest
from stumper._kinds.clips.rules.solvable import same_options

_Combine = Callable[[Iterable[float]], float]


def merged(row: InstanceRow, values: Sequence[float], combine: _Combine = sum) -> Blind:
    """Takes a value for each option, and gives one for each answer, with the gold's place among those."""
    firsts = same_options(row.options)
    answers = sorted(set(firsts))
    copies = (
        [value for value, first in zip(values, firsts, strict=True) if first == answer] for answer in answers
    )
    return Blind([round(combine(own), 6) for own in copies], answers.index(firsts[row.answer or 0]))


def guess(row: InstanceRow, values: Sequence[float], combine: _Combine = sum) -> Guess:
    return highest(*merged(row, values, combine))


def chance(row: InstanceRow) -> float:
    return 1 / len(set(same_options(row.options)))
