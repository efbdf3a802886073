"""Metrics from sums over examples, so that one example's part in them can be measured."""

import numpy as np


def bleu_of(totals: np.ndarray) -> np.ndarray:
    """[..., 10] → [...]: from the two lengths, then the matching and all n-grams of each order."""
    length, reference = np.maximum(totals[..., 0], 1), totals[..., 1]
    precisions = totals[..., 2:6] / np.maximum(totals[..., 6:], 1)
    return 100 * precisions.prod(-1) ** 0.25 * np.exp(np.minimum(0, 1 - reference / length))


def value_of(metric: str, totals: np.ndarray, examples: int) -> np.ndarray:
    """Perplexity takes nats and tokens. Any other metric but BLEU is the mean of one number."""
    if metric == "bleu" and totals.shape[-1] > 1:
        return bleu_of(totals)
    if metric == "perplexity" and totals.shape[-1] > 1:
        return np.exp(totals[..., 0] / totals[..., 1])
    return totals[..., 0] / examples


def leaving_each_out(metric: str, statistics: np.ndarray) -> np.ndarray:
    """[examples, numbers] → [examples]: the metric of all the others."""
    return value_of(metric, statistics.sum(0) - statistics, len(statistics) - 1)
