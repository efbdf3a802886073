"""torch's whole-sequence LSTM and GRU under bf16 autocast."""

from typing import Any

import torch
from torch import Tensor, nn

from dualsl.models.kernels.precision import autocast


def run_recurrent(layer: nn.RNNBase, inputs: Tensor, state: Any = None) -> tuple[Tensor, Any]:
    if inputs.is_cuda:
        # Autocast may run cuDNN's layers in fp16, where small gradients vanish.
        with torch.autocast("cuda", enabled=False):
            return layer(inputs.float(), state)
    # torch picks its kernel by the input's type, before autocast would change that.
    return layer(autocast(inputs), state)
