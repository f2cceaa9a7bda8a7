"""Ways to pick an option that need no understanding, and whether one does better than luck."""

from bisect import bisect
from collections.abc import Sequence
from typing import NamedTuple

from stumper._kinds.clips.rules.passages import words

# The chance of any false finding among all the rules, and as much again among all the categories.
FALSE_ALARMS = 0.01
# In a large set even a useless advantage is certain.
LEAST_GAIN = 0.02
_FILLERS = frozenset(
    words("a an the of to in on at by for from with and or is are was were be it its this that s what which")
)


class Guess(NamedTuple):
    """A rule's pick on one question. It picks several options where it cannot tell them apart."""

    picks: frozenset[int]
    gold: int
    options: int

    @property
    def right(self) -> float:
        return (self.gold in self.picks) / len(self.picks)


def highest(scores: Sequence[float], gold: int) -> Guess:
    return Guess(frozenset(at for at, score in enumerate(scores) if score == max(scores)), gold, len(scores))


def overlaps(options: Sequence[str], text: str) -> list[float]:
    """The share of each option's own words that the text has. A count would favour long options."""
    found, own = set(words(text)), [set(words(option)) - _FILLERS for option in options]
    common = set.intersection(*own)
    return [len((option - common) & found) / (len(option - common) or 1) for option in own]


def luck(right: int, chances: Sequence[float]) -> float:
    """The probability of so many right guesses or more. Equal chances give at least the true one."""
    # SciPy takes a while to import, and few commands need it.
    from scipy.special import bdtrc

    return float(bdtrc(right - 1, len(chances), sum(chances) / len(chances))) if right else 1


def luck_of(guesses: Sequence[Guess]) -> float:
    """If the gold were any option alike. A question on which the rule picks all says nothing."""
    telling = [guess for guess in guesses if len(guess.picks) < guess.options]
    chances = [len(guess.picks) / guess.options for guess in telling]
    return luck(sum(guess.gold in guess.picks for guess in telling), chances)


def is_shortcut(guesses: Sequence[Guess], tests: int) -> bool:
    """`tests` is the number of tests that this is one of, by which Bonferroni's correction divides."""
    gain = sum(guess.right - 1 / guess.options for guess in guesses)
    return gain >= LEAST_GAIN * len(guesses) and luck_of(guesses) < FALSE_ALARMS / tests


def least_to_be_found(questions: int, chance: float, tests: int) -> float | None:
    """The accuracy that a rule needs, if any would do."""
    chances = [chance] * questions
    right = bisect(range(questions + 1), False, key=lambda right: luck(right, chances) < FALSE_ALARMS / tests)
    return max(right / questions, chance + LEAST_GAIN) if right <= questions else None
