"""Length buckets: batches of examples of like length, in an order fixed by the seed."""

import math

import numpy as np

from dualsl.training.settings import Training


def cut_into_batches(
    lengths: np.ndarray, rows: np.ndarray, size: int, tokens: int | None
) -> list[np.ndarray]:
    """Sorts `rows` by their `lengths` [examples, sides], stably, and cuts them into batches.

    A batch has at most `size` examples and, unless it is a single one, `tokens` padded tokens on
    its longer side.
    """
    longer = lengths.max(1)
    rows = rows[np.lexsort((lengths[rows, 0] - lengths[rows, -1], longer[rows]))]
    batches, start = [], 0
    while start < len(rows):
        batch = rows[start : start + size]
        if tokens is not None:
            padded = longer[batch] * np.arange(1, len(batch) + 1)
            batch = batch[: max(1, np.count_nonzero(padded <= tokens))]
        batches.append(batch)
        start += len(batch)
    return batches


class BatchOrder:
    """The rows of every training step. They depend only on the seed and the step."""

    def __init__(self, lengths: np.ndarray, training: Training, seed: int) -> None:
        self.lengths, self.training, self.seed = lengths, training, seed
        self.epoch, self.batches = 0, self._shuffle(0)
        self.mean_size = len(lengths) / len(self.batches)
        steps = math.ceil(training.epochs * len(self.batches))
        self.steps = min(steps, training.max_steps or steps)

    def rows(self, step: int) -> np.ndarray:
        epoch, position = divmod(step, len(self.batches))
        if epoch != self.epoch:
            self.epoch, self.batches = epoch, self._shuffle(epoch)
        return self.batches[position]

    def _shuffle(self, epoch: int) -> list[np.ndarray]:
        random = np.random.default_rng([self.seed, epoch])
        rows = random.permutation(len(self.lengths))
        size, tokens = self.training.batch_size, self.training.batch_tokens
        batches = cut_into_batches(self.lengths, rows, size, tokens)
        return [batches[position] for position in random.permutation(len(batches))]
