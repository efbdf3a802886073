"""Logistic regression on n-grams that are scaled by naive Bayes (Wang and Manning 2012)."""

import numpy as np
from scipy import optimize, sparse, special

PENALTY = 2.0  # on half of the squared weights, against the sum of the texts' losses
LBFGS = {"maxiter": 30, "maxcor": 5}


def commonest(texts: list[np.ndarray], most: int) -> tuple[np.ndarray, sparse.csr_array]:
    """The keys that the most texts have, rising, and which each text has: [texts, keys]."""
    keys, columns, counts = np.unique(
        np.concatenate(texts), return_inverse=True, return_counts=True
    )
    kept = np.sort(np.argsort(-counts, kind="stable")[:most])
    starts = np.cumsum([0, *map(len, texts)])
    present = sparse.csr_array((np.ones(len(columns), np.float32), columns, starts))
    return keys[kept], present[:, kept]


def regress(
    present: sparse.csr_array, labels: list[int], classes: int
) -> tuple[np.ndarray, np.ndarray]:
    """Scores [keys, classes], and the logits [classes] of a text that has none of the keys."""
    is_label = np.eye(classes, dtype=np.float32)[labels]
    within = present.T @ is_label
    inside, outside = 1 + within, 1 + within.sum(1, keepdims=True) - within
    ratios = np.log(inside / inside.sum(0)) - np.log(outside / outside.sum(0))
    prior = np.log(1 + is_label.sum(0))

    def loss_and_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = (weights.reshape(ratios.shape) * ratios).astype(np.float32)
        log_probs = special.log_softmax(present @ scores + prior, 1)
        loss = PENALTY * (weights @ weights) / 2 - (is_label * log_probs).sum(dtype=float)
        errors = present.T @ (np.exp(log_probs) - is_label)
        return loss, PENALTY * weights + (errors * ratios).ravel()

    start = np.zeros(ratios.size)
    best = optimize.minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options=LBFGS)
    return best.x.reshape(ratios.shape) * ratios, prior
