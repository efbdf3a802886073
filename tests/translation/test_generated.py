from collections import Counter
from itertools import product

import numpy as np
import pytest
import torch

from dualsl.data.parallel.generated import LanguagePair
from dualsl.duality import gap


@pytest.mark.parametrize("name", ["en-de", "en-fr"])
def test_the_gap_of_quicks_true_distributions_is_zero(name):
    pair, random = LanguagePair(name), np.random.default_rng(0)
    terms = [
        (
            pair.log_marginal("x", x),
            pair.log_conditional("y", y, given=x),
            pair.log_marginal("y", y),
            pair.log_conditional("x", x, given=y),
        )
        for x, y in (pair.sample(random) for _ in range(200))
    ]
    px, y_given_x, py, x_given_y = torch.tensor(terms, dtype=torch.float64).T
    assert gap(px, y_given_x, py, x_given_y).abs().max() < 1e-9
    assert gap(py, y_given_x, px, x_given_y).abs().mean() > 0.1


def test_the_stated_distributions_are_the_ones_sampled():
    pair, random = LanguagePair("small", meanings=3, lengths=range(2, 4)), np.random.default_rng(0)
    drawn = Counter(tuple(map(tuple, pair.sample(random))) for _ in range(10_000))
    joint = {
        (x, y): np.exp(pair.log_marginal("x", x) + pair.log_conditional("y", y, given=x))
        for x, y in drawn
    }
    assert max(abs(drawn[key] / 10_000 - probability) for key, probability in joint.items()) < 0.01
    sentences = [words for length in (2, 3) for words in product(range(3), repeat=length)]
    assert sum(np.exp(pair.log_marginal("y", y)) for y in sentences) == pytest.approx(1)
