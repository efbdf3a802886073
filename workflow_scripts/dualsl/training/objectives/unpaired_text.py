"""The unpaired text that an objective draws from."""

import numpy as np
import torch

from dualsl.data.dataset import Dataset, Split


class Pool:
    """One side's unpaired text, or without any, that side of the training pairs."""

    def __init__(self, data: Dataset, side: str) -> None:
        self.texts = data.all_text(side)
        first = data.counts["train"] if data.unpaired[side] else 0
        self.by_length = first + np.argsort(self.texts.x.lengths[first:], kind="stable")

    def draw(self, count: int) -> Split:
        """Texts of like length, by the step's random numbers. They stand for both sides."""
        start = int(torch.randint(max(1, len(self.by_length) - count + 1), ()))
        rows = self.by_length[start : start + count]
        column = self.texts.x.select(rows)
        return Split(
            "unpaired", column, column, lambda side, n: self.texts.text(side, int(rows[n]))
        )
