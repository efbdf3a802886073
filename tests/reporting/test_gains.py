"""The verdict, on simulated results whose true effect is known."""

from collections import Counter

import numpy as np
import pytest
import sacrebleu
from scipy.stats import sem, ttest_1samp

from dualsl.metrics import built_in
from dualsl.metrics.ngrams import count_ngrams
from dualsl.reporting.gains import (
    HELPS,
    HURTS,
    NO_EFFECT,
    TOO_FEW,
    ExampleErrors,
    errors_over_examples,
    estimate,
)

EXAMPLES, SEEDS = 500, 3


def counted(values):
    """As the statistics of a metric that is their mean."""
    return np.concatenate([values, np.ones_like(values)], -1)


def verdicts(effect, of_seeds, of_examples, tried=1, trials=1000):
    """Per cent of each verdict on two arms' errors.

    Each run has its own luck, and each arm suits some examples and not others, in every seed. Of
    the λ that are `tried`, the luckiest is chosen, as a perfect validation set would.
    """
    random, found = np.random.default_rng(0), Counter()

    def mistakes(difficulty, luck):
        suited = random.normal(0, of_examples, EXAMPLES)
        noise = random.normal(0, 0.3, (SEEDS, EXAMPLES))
        return 100.0 * (difficulty - luck - suited + noise > 2)[..., None]

    for _ in range(trials):
        difficulty = random.normal(0, 3, EXAMPLES)
        luck, *sweep = random.normal(0, of_seeds, (1 + tried, SEEDS, 1))
        control = mistakes(difficulty, luck)
        ours = mistakes(difficulty, max(sweep, key=np.mean) + effect)
        pairs = list(zip(counted(control), counted(ours), strict=True))
        error = errors_over_examples(built_in.error, pairs)
        found[estimate((control - ours).mean((1, 2)), error, tried).verdict] += 100 / trials
    return found


@pytest.mark.parametrize("tried", [1, 4])
@pytest.mark.parametrize(
    ("of_seeds", "of_examples"), [(0, 0), (0.1, 0), (0.5, 0), (0, 1), (0.2, 0.5), (1, 0.2)]
)
def test_without_an_effect_it_seldom_says_helps(of_seeds, of_examples, tried):
    found = verdicts(0, of_seeds, of_examples, tried)
    assert found[HELPS] <= 5 and found[HURTS] <= 5


@pytest.mark.parametrize(("effect", "expected"), [(0.5, HELPS), (-0.5, HURTS)])
def test_a_planted_effect_of_five_points_is_found(effect, expected):
    assert verdicts(effect, of_seeds=0.05, of_examples=0.2, trials=200)[expected] >= 90


def crossed(effect, of_seeds, of_examples, of_interaction, trials=5000):
    """Per cent of each verdict on gains that are sums of normal parts, with these spreads."""
    random, found = np.random.default_rng(0), Counter()
    nothing = counted(np.zeros((EXAMPLES, 1)))
    for _ in range(trials):
        gains = effect + random.normal(0, of_seeds, (SEEDS, 1, 1))
        gains = gains + random.normal(0, of_examples, (EXAMPLES, 1))
        gains += random.normal(0, of_interaction, gains.shape)
        errors = errors_over_examples(built_in.loss, [(ours, nothing) for ours in counted(gains)])
        found[estimate(gains.mean((1, 2)), errors).verdict] += 100 / trials
    return found


@pytest.mark.parametrize("spreads", [(1, 0.5, 0.5), (0, 1, 0.3), (0, 0, 1)])
def test_the_interval_misses_about_one_time_in_twenty_whichever_noise_dominates(spreads):
    assert 3 <= 100 - crossed(0, *spreads)[NO_EFFECT] <= 7


def test_where_the_interaction_dominates_it_has_most_of_the_power_that_there_is():
    """Someone who knew the variance would find this effect in 80% of trials."""
    assert crossed(2.83 / np.sqrt(SEEDS * EXAMPLES), 0, 0, 1)[HELPS] >= 65


def test_its_worst_case_is_seeds_that_matter_a_few_times_as_much_as_the_interaction():
    assert 100 - crossed(0, 2 / np.sqrt(EXAMPLES), 0, 1)[NO_EFFECT] <= 13


def test_the_interaction_is_that_of_a_two_way_analysis_of_variance():
    gains = np.random.default_rng(0).normal(size=(3, 40))
    residuals = gains - gains.mean(0) - gains.mean(1)[:, None] + gains.mean()
    pairs = [(counted(ours[:, None]), counted(np.zeros((40, 1)))) for ours in gains]
    mean_square = (residuals**2).sum() / (2 * 39)
    found = errors_over_examples(built_in.loss, pairs).interaction
    assert found == pytest.approx(np.sqrt(mean_square / gains.size))


def test_two_seeds_are_too_few_however_large_the_gain():
    assert estimate([9, 9.1], ExampleErrors(0.01)).verdict == TOO_FEW


def test_with_one_source_of_noise_the_interval_is_the_textbooks():
    by_seed = [0.2, 0.9, 0.4]
    high = ttest_1samp(by_seed, 0).confidence_interval().high
    gain = estimate(by_seed, ExampleErrors(0))
    assert gain.mean + gain.margin == pytest.approx(high)
    ours, theirs = np.random.default_rng(0).normal(size=(2, 50, 1))
    error = errors_over_examples(built_in.loss, [(counted(ours), counted(theirs))])
    assert error.examples == pytest.approx(sem(ours - theirs)[0])
    assert estimate([1, 1, 1], error).margin == pytest.approx(1.96 * error.examples, rel=1e-3)


def test_bleu_without_each_sentence_is_sacrebleus():
    outputs = ["a b c d e", "a b c d", "b c d e f g", ""]
    references = [["a b c d e f", "a b c d", "b c d e x g", "q"], ["a b", "x", "e f g", "q r"]]
    by_example = list(zip(*references, strict=True))
    statistics, expected = count_ngrams(outputs, by_example), []
    for left_out in range(4):
        kept, *others = (own[:left_out] + own[left_out + 1 :] for own in [outputs, *references])
        expected.append(sacrebleu.corpus_bleu(kept, others, tokenize="none").score)
    assert built_in.bleu.value(statistics.sum(0) - statistics) == pytest.approx(expected)
    silent = count_ngrams([""] * 4, by_example)  # its BLEU is 0, whichever is left out
    error = errors_over_examples(built_in.bleu, [(statistics, silent)])
    assert error.examples == pytest.approx(np.sqrt(3 * np.var(expected)))
