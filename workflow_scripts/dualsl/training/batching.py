"""Length buckets: batches of examples of like length, in an order fixed by the seed."""

import math

import numpy as np

from dualsl.data.dataset import cut_into_batches
from dualsl.training.settings import Training


class BatchOrder:
    """The rows of every training step. They depend only on the seed and the step."""

    def __init__(self, lengths: np.ndarray, training: Training, seed: int) -> None:
        self.lengths, self.training, self.seed = lengths, training, seed
        self.epoch, self.batches = 0, self._shuffle(0)
        self.mean_size = len(lengths) / len(self.batches)
        steps = max(math.ceil(training.epochs * len(self.batches)), training.min_steps)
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
