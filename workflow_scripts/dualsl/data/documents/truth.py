"""The exact log-probabilities of generated reviews."""

import numpy as np

from dualsl.data.dataset import Dataset, Split
from dualsl.data.documents.generated import log_likelihoods
from dualsl.data.text.vocabulary import UNK


def true_log_probs(data: Dataset, split: Split) -> np.ndarray | None:
    """[pairs, 4], in the order of `gap`'s arguments. None if any word has been lost."""
    rows, vocabulary = np.arange(len(split)), data.sides["x"].vocabulary
    reviews = split.x.take(rows)
    if (reviews == UNK).any():
        return None
    likelihoods = np.array(
        [log_likelihoods(vocabulary.decode(tokens)) for tokens in reviews.tolist()]
    )
    log_py = np.full(len(split), np.log(0.5))
    log_px = np.logaddexp(*likelihoods.T) + log_py
    log_px_given_y = likelihoods[rows, split.y.values]
    return np.stack([log_px, log_px_given_y + log_py - log_px, log_py, log_px_given_y], 1)
