"""A gain over a control, with an interval that covers both seeds and test examples."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from dualsl.metrics.metric import Metric

CONFIDENCE = 0.95
FEWEST_SEEDS = 3
# The power in Welch's degrees of freedom, and a lower one for a variance that is a difference.
WELCH, CAUTIOUS_WELCH = 2, 1.5
HIDDEN_SHARE = 2 / 3  # of the interaction. Like the lower power, it was set by simulation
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
        """For a study of that size. docs/verdict.md has how often it misses."""
        of_seeds, of_interaction = (
            part * self.seeds / seeds for part in (self.of_seeds, self.of_interaction)
        )
        variance = of_seeds + (self.of_examples + of_interaction) / times_examples

        def quantile(uncertain: float, power: float, tried: int) -> float:
            """Of Student's t, where the `uncertain` part of the variance rests on few seeds."""
            freedom = (seeds - 1) * (variance / uncertain) ** power if uncertain else math.inf
            return float(stdtrit(min(freedom, 1e6), 1 - (1 - CONFIDENCE) / 2 / tried))

        # A run that is lucky on validation data is lucky on test data too, so the interval widens
        # by Bonferroni's rule. That far out, it counts that seeds may hide in the interaction.
        hidden = of_seeds + HIDDEN_SHARE * of_interaction / times_examples
        widening = quantile(hidden, WELCH, self.tried) / quantile(hidden, WELCH, 1)
        return quantile(of_seeds, CAUTIOUS_WELCH, 1) * widening * math.sqrt(variance)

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
