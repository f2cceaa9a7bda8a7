"""Estimates over questions that share clips, and so are not independent."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from stumper._core.rules.intervals import Estimate
from stumper._kinds.clips.rules.shares import wilson_of
from stumper._kinds.clips.rules.shortcuts import luck

# A question's clip, and its value.
Values = Iterable[tuple[str, float]]


def _by_clip(values: Values) -> list[list[float]]:
    grouped = defaultdict(list)
    for clip, value in values:
        grouped[clip].append(value)
    return list(grouped.values())


def share(values: Values) -> Estimate:
    """Wilson's interval, for as many independent questions as would vary as much (Kish's design effect)."""
    if not (clips := _by_clip(values)):
        return Estimate(None)
    sums, sizes = np.array([sum(own) for own in clips]), np.array([len(own) for own in clips])
    count = int(sizes.sum())
    mean, effect = min(1.0, float(sums.sum()) / count), 1.0
    if len(clips) > 1 and 1e-9 < mean < 1 - 1e-9:
        spread = ((sums - mean * sizes) ** 2).sum() * len(clips) / (len(clips) - 1)
        effect = max(1, float(spread) / (count * mean * (1 - mean)))
    return wilson_of(mean, count / effect)


def is_clear(differences: Values, tests: int = 1) -> bool:
    """Whether a sign test over the clips finds them to lean their mean's way, at 5% for all `tests`."""
    sums = [round(sum(own), 9) for own in _by_clip(differences)]
    direction = np.sign(sum(sums))
    return 2 * luck(sum(total * direction > 0 for total in sums), [0.5] * sum(map(bool, sums))) < 0.05 / tests
