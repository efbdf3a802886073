"""The unpaired text that an objective draws from."""

import numpy as np
import torch

from dualsl.data.dataset import Batch, Dataset, Split

FEW_TOKENS = 4096  # which any device has room for


class Pool:
    """One side's unpaired text, or without any, that side of the training pairs."""

    def __init__(self, data: Dataset, side: str) -> None:
        self.texts = data.all_text(side)
        first = data.counts["train"] if data.unpaired[side] else 0
        self.by_length = first + np.argsort(self.texts.x.lengths[first:], kind="stable")

    def beside(self, batch: Batch, share: float) -> Split:
        """So many texts for each of the batch's, or fewer if they are far longer than its own."""
        tokens = share * max(batch.x.numel(), batch.y.numel())
        return self.draw(max(1, round(share * len(batch.rows))), max(tokens, FEW_TOKENS))

    def draw(self, count: int, tokens: float = np.inf) -> Split:
        """Texts of like length, by the step's random numbers. They stand for both sides."""
        start = int(torch.randint(max(1, len(self.by_length) - count + 1), ()))
        rows = self.by_length[start : start + count]
        if len(rows) * (longest := self.texts.x.lengths[rows[-1]]) > tokens:
            rows = rows[-max(1, int(tokens / longest)) :]
        column = self.texts.x.select(rows)
        return Split(
            "unpaired", column, column, lambda side, n: self.texts.text(side, int(rows[n]))
        )
