"""The crowd's label for a question."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from stumper._rules.answers import Answer
from stumper._rules.normalise import canonical


class Majority(NamedTuple):
    label: str
    tied: bool


def tally(answers: Sequence[Answer]) -> Counter[str]:
    return Counter(canonical(answer.text) for answer in answers)


def majority(answers: Sequence[Answer]) -> Majority:
    """The most frequent answer. A tie is reported, and goes to the more confident, then to the alphabet."""
    votes = tally(answers)
    confident = tally([answer for answer in answers if answer.confidence == "yes"])
    leaders = [label for label, count in votes.items() if count == max(votes.values())]
    return Majority(min(leaders, key=lambda label: (-confident[label], label)), tied=len(leaders) > 1)


def agrees_with(answer: str | None, others: Sequence[Answer]) -> bool | None:
    """Whether it is what most of the others said. Nothing where they have no majority."""
    label, count = max(tally(others).items(), key=lambda each: each[1], default=("", 0))
    return answer is not None and canonical(answer) == label if 2 * count > len(others) else None
