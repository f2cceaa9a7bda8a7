"""A share of a population with its 95% interval, from a random sample and from predictions for the rest."""

from collections.abc import Callable
from math import sqrt
from statistics import NormalDist

import numpy as np

from stumper._core.rules.intervals import Estimate
from stumper._kinds.clips.rules.masks import Flags, Floats

_Z = NormalDist().inv_cdf(0.975)
# With fewer of either outcome, the normal approximation covers too rarely.
FEWEST_OF_EACH = 10


def wilson(outcomes: Floats | Flags) -> Estimate:
    return wilson_of(float(outcomes.mean()), len(outcomes)) if len(outcomes) else Estimate(None)


def wilson_of(share: float, count: float) -> Estimate:
    weight = _Z**2 / count
    middle = (share + weight / 2) / (1 + weight)
    half = sqrt(weight * share * (1 - share) + weight**2 / 4) / (1 + weight)
    return Estimate(share, max(0, min(share, middle - half)), min(1, max(share, middle + half)))


def mean(values: Floats) -> Estimate:
    if len(values) < 2:
        return Estimate(float(values[0]) if len(values) else None)
    middle, half = float(values.mean()), _Z * float(values.std(ddof=1)) / sqrt(len(values))
    return Estimate(middle, middle - half, middle + half)


def covering(estimator: Callable[[Floats], Estimate], outcomes: Floats, undecided: Flags) -> Estimate:
    """Its interval holds however the undecided outcomes go. `outcomes` has a guess for each, from 0 to 1."""
    middle = estimator(outcomes)
    if not undecided.any():
        return middle
    estimates = [middle, *(estimator(np.where(undecided, extreme, outcomes)) for extreme in (0.0, 1.0))]
    ends = [end for estimate in estimates for end in (estimate.low, estimate.high) if end is not None]
    return Estimate(middle.value, min(ends), max(ends))


def can_be_powered(labels: Flags, others: int) -> bool:
    return others >= FEWEST_OF_EACH and min(labels.sum(), (~labels).sum()) >= FEWEST_OF_EACH


def prediction_powered(labels: Floats | Flags, predicted: Floats, others: Floats) -> Estimate:
    """PPI++ (Angelopoulos, Duchi and Zrnic, 2023). No prediction may have seen its own label.

    The predictions' weight is the one that gives the narrowest interval, so useless ones get none.
    """
    spread = np.concatenate([predicted, others]).var(ddof=1) * (1 + len(labels) / len(others))
    weight = np.clip(np.cov(labels, predicted, ddof=0)[0, 1] / spread, 0, 1) if spread > 1e-12 else 0
    errors = labels - weight * predicted
    share = weight * others.mean() + errors.mean()
    half = _Z * sqrt(weight**2 * others.var() / len(others) + errors.var() / len(labels))
    return Estimate(*np.clip([share, share - half, share + half], 0, 1).tolist())
