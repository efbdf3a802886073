"""The verdict, on simulated results whose true effect is known."""

from collections import Counter

import numpy as np
import pytest
import sacrebleu
from scipy.stats import sem, ttest_1samp

from dualsl.metrics import built_in
from dualsl.metrics.ngrams import count_ngrams
from dualsl.reporting.gains import HELPS, HURTS, TOO_FEW, error_over_examples, estimate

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
        error = error_over_examples(built_in.error, pairs)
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


def test_two_seeds_are_too_few_however_large_the_gain():
    assert estimate([9, 9.1], example_error=0.01).verdict == TOO_FEW


def test_with_one_source_of_noise_the_interval_is_the_textbooks():
    by_seed = [0.2, 0.9, 0.4]
    high = ttest_1samp(by_seed, 0).confidence_interval().high
    assert sum(estimate(by_seed, example_error=0)) == pytest.approx(high)
    ours, theirs = np.random.default_rng(0).normal(size=(2, 50, 1))
    error = error_over_examples(built_in.loss, [(counted(ours), counted(theirs))])
    assert error == pytest.approx(sem(ours - theirs)[0])
    assert estimate([1, 1, 1], error).margin == pytest.approx(1.96 * error, rel=1e-3)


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
    error = error_over_examples(built_in.bleu, [(statistics, silent)])
    assert error == pytest.approx(np.sqrt(3 * np.var(expected)))
