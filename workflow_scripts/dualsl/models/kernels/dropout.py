"""Dropout that is cheap on a CPU, where torch's own spends most of its time on random numbers."""

import torch
from torch import Tensor, nn

LEVELS = 2**16


def dropout(values: Tensor, rate: float, training: bool) -> Tensor:
    """On a CPU each 64-bit random number decides four values."""
    if not (training and rate) or values.is_cuda:
        return nn.functional.dropout(values, rate, training)
    dropped = min(round(rate * LEVELS), LEVELS - 1)
    bits = torch.empty(-(-values.numel() // 4), dtype=torch.int64).random_(-(2**63), None)
    draws = bits.view(torch.int16)[: values.numel()].view(values.shape)
    kept = draws.ge_(dropped - LEVELS // 2).to(values.dtype)
    return values * kept.mul_(LEVELS / (LEVELS - dropped))


class Dropout(nn.Dropout):
    def forward(self, values: Tensor) -> Tensor:
        return dropout(values, self.p, self.training)


def set_dropout(network: nn.Module, rate: float) -> None:
    for layer in network.modules():
        if isinstance(layer, Dropout):
            layer.p = rate
