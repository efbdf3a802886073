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


class ExampleErrors(NamedTuple):
    """Standard errors of the mean gain."""

    examples: float  # from the choice of test examples
    # The part of that which differs from seed to seed, and so is in the seeds' spread too.
    interaction: float = 0.0


class Gain(NamedTuple):
    """Seeds and examples are crossed, so the mean's variance has three parts."""

    mean: float  # more is better
    seeds: int
    of_seeds: float
    of_examples: float
    of_interaction: float
    tried: int  # the λ and grid cells among which a gain was looked for

    @property
    def margin(self) -> float | None:
        """Half of the interval."""
        return self.margin_with(self.seeds) if self.seeds >= FEWEST_SEEDS else None

    def margin_with(self, seeds: int, times_examples: int = 1) -> float:
        """With Welch's degrees of freedom: only the seeds' part rests on few draws.

        A run that is lucky on validation data is lucky on test data too, so the interval widens
        with what was `tried`, by Bonferroni's rule.
        """
        of_seeds, of_interaction = (
            part * self.seeds / seeds for part in (self.of_seeds, self.of_interaction)
        )
        variance = of_seeds + (self.of_examples + of_interaction) / times_examples
        freedom = (seeds - 1) * (variance / of_seeds) ** 2 if of_seeds else math.inf
        quantile = stdtrit(min(freedom, 1e6), 1 - (1 - CONFIDENCE) / 2 / self.tried)
        return float(quantile * math.sqrt(variance))

    @property
    def verdict(self) -> str:
        if self.margin is None:
            return TOO_FEW
        if abs(self.mean) <= self.margin:
            return NO_EFFECT
        return HELPS if self.mean > 0 else HURTS


def errors_over_examples(
    metric: Metric, pairs: Sequence[tuple[np.ndarray, np.ndarray]]
) -> ExampleErrors:
    """By the jackknife. `pairs` has both arms' statistics for each seed, and an example is left
    out of all of them at once.
    """
    seeds, examples = len(pairs), len(pairs[0][0])
    if examples < 2:
        return ExampleErrors(math.inf)

    def leaving_each_out(statistics: np.ndarray) -> np.ndarray:
        return metric.value(statistics.sum(0) - statistics)

    gains = np.array([leaving_each_out(ours) - leaving_each_out(theirs) for ours, theirs in pairs])
    residuals = gains - gains.mean(0)
    interaction = residuals.var(1).mean() / max(seeds - 1, 1)
    return ExampleErrors(
        *(math.sqrt((examples - 1) * variance) for variance in (gains.mean(0).var(), interaction))
    )


def estimate(by_seed: Sequence[float], errors: ExampleErrors, tried: int = 1) -> Gain:
    seeds = len(by_seed)
    spread = float(np.var(by_seed, ddof=1)) / seeds if seeds > 1 else 0.0
    interaction = errors.interaction**2
    of_seeds, of_examples = (max(0.0, both - interaction) for both in (spread, errors.examples**2))
    return Gain(float(np.mean(by_seed)), seeds, of_seeds, of_examples, interaction, tried)
