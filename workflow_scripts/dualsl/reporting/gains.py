"""A gain over a control, with an interval that covers both seeds and test examples."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from dualsl.metrics.metric import Metric

CONFIDENCE = 0.95
FEWEST_SEEDS = 3
HELPS, HURTS = "helps", "hurts"
NO_EFFECT, TOO_FEW = "no detectable effect", "too few seeds to tell"


class Gain(NamedTuple):
    mean: float  # more is better
    margin: float | None  # half of the interval

    @property
    def verdict(self) -> str:
        if self.margin is None:
            return TOO_FEW
        return (
            HELPS if self.mean > self.margin else HURTS if -self.mean > self.margin else NO_EFFECT
        )


def error_over_examples(metric: Metric, pairs: Sequence[tuple[np.ndarray, np.ndarray]]) -> float:
    """The jackknife's standard error of the mean gain. `pairs` has both arms' statistics for
    each seed, and an example is left out of all of them at once.
    """
    if len(pairs[0][0]) < 2:
        return math.inf

    def leaving_each_out(statistics: np.ndarray) -> np.ndarray:
        return metric.value(statistics.sum(0) - statistics)

    gains = np.mean(
        [leaving_each_out(ours) - leaving_each_out(theirs) for ours, theirs in pairs], 0
    )
    return float(np.sqrt((len(gains) - 1) * gains.var()))


def estimate(by_seed: Sequence[float], example_error: float, tried: int = 1) -> Gain:
    """The two variances add, with Welch's degrees of freedom.

    A run that is lucky on validation data is lucky on test data too, so the interval widens
    (by Bonferroni's rule) with the number of λ that were `tried`.
    """
    seeds, mean = len(by_seed), float(np.mean(by_seed))
    if seeds < FEWEST_SEEDS:
        return Gain(mean, None)
    of_seeds = float(np.var(by_seed, ddof=1)) / seeds
    variance = of_seeds + example_error**2
    freedom = (seeds - 1) * (variance / of_seeds) ** 2 if of_seeds else math.inf
    quantile = float(stdtrit(min(freedom, 1e6), 1 - (1 - CONFIDENCE) / 2 / tried))
    return Gain(mean, quantile * math.sqrt(variance))
