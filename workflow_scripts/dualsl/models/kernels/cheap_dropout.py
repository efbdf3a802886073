"""Our dropout inside another library's layers, where a CPU would spend a tenth of a step on it."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from dualsl.models.kernels.dropout import dropout


def with_cheap_dropout(network: Any) -> AbstractContextManager:
    return CheapDropout() if network.training and network.device.type == "cpu" else nullcontext()


class CheapDropout(TorchFunctionMode):
    def __torch_function__(
        self, function: Callable, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        if function is nn.functional.dropout and not kwargs["inplace"] and kwargs["p"] < 1:
            return dropout(args[0], kwargs["p"], kwargs["training"])
        attends = function is nn.functional.scaled_dot_product_attention
        if attends and kwargs.get("dropout_p") and "enable_gqa" not in kwargs:
            return attention(*args, **kwargs)
        return function(*args, **kwargs)


def attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    scale: float | None = None,
) -> Tensor:
    """torch's `scaled_dot_product_attention`, under its names."""
    energies = (query * (query.size(-1) ** -0.5 if scale is None else scale)) @ key.mT
    if is_causal:
        attn_mask = query.new_ones(energies.shape[-2:], dtype=torch.bool).tril()
    if attn_mask is not None:
        if attn_mask.dtype == torch.bool:
            attn_mask = energies.new_zeros(()).where(attn_mask, torch.finfo(energies.dtype).min)
        energies = energies + attn_mask
    return dropout(energies.softmax(-1), dropout_p, training=True) @ value
