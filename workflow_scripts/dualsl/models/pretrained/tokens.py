"""Rows of a pretrained model's tokens, as tensors."""

from collections.abc import Sequence
from typing import Literal

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

IGNORED = -100  # a position that counts for no score, as Transformers marks it


def padded(
    rows: Sequence[Sequence[int]],
    filler: int,
    device: torch.device,
    side: Literal["left", "right"] = "right",
) -> tuple[Tensor, Tensor]:
    """[rows, longest], and a mask that is 1 at each real token."""
    tensors = [torch.tensor(row, dtype=torch.int64) for row in rows]
    tokens = pad_sequence(tensors, True, filler, side)
    real = pad_sequence(list(map(torch.ones_like, tensors)), True, 0, side)
    return tokens.to(device), real.to(device)


def mean_logits(members: list[Tensor]) -> Tensor:
    """An ensemble's. Their softmax is that of the members' mean log-probabilities."""
    return torch.stack(members).mean(0) if members[1:] else members[0]


def summed_log_probs(logits: Tensor, labels: Tensor) -> Tensor:
    """[rows, length, vocabulary], [rows, length] → [rows], in fp32."""
    losses = torch.nn.functional.cross_entropy(
        logits.flatten(0, 1).float(), labels.flatten(), reduction="none", ignore_index=IGNORED
    )
    return -losses.view_as(labels).sum(1)
