"""The exact log-probabilities of generated pairs."""

import numpy as np

from dualsl.data.dataset import Dataset, Split
from dualsl.data.parallel.generated import LanguagePair


def true_log_probs(data: Dataset, split: Split) -> np.ndarray | None:
    """[pairs, 4], in the order of `gap`'s arguments. None unless the tokens are the known words."""
    pair = LanguagePair("-".join(data.sides["x"].facts["languages"].values()))
    sentences = []
    for side in "xy":
        numbers = {word: number for number, word in enumerate(pair.spelling[side])}
        rows = split.side(side).take(np.arange(len(split))).tolist()
        spelt = [
            data.sides[side].vocabulary.decode(row)[:-1] for row in rows
        ]  # without the full stop
        if not all(word in numbers for words in spelt for word in words):
            return None
        sentences.append([[numbers[word] for word in words] for words in spelt])
    return np.array(
        [
            (
                pair.log_marginal("x", x),
                pair.log_conditional("y", y, x),
                pair.log_marginal("y", y),
                pair.log_conditional("x", x, y),
            )
            for x, y in zip(*sentences, strict=True)
        ]
    )
