"""Matrix products at widths that a GPU's fastest kernels take, such as 624 for the paper's 620."""

from torch import Tensor
from torch.nn import functional

from dualsl.models.kernels.precision import autocast

MULTIPLE = 8  # 16 bytes in bf16


def aligned(values: Tensor) -> Tensor:
    """On a GPU, with zeros after the last dimension's values. They add nothing to a product."""
    spare = -values.size(-1) % MULTIPLE
    return functional.pad(autocast(values), (0, spare)) if values.is_cuda and spare else values


def aligned_linear(inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """What `functional.linear` gives."""
    outputs = len(weight)
    if inputs.is_cuda and (spare := -outputs % MULTIPLE):
        weight = functional.pad(autocast(weight), (0, 0, 0, spare))
        bias = None if bias is None else aligned(bias)
    results = functional.linear(aligned(inputs), aligned(weight), bias)
    return results if len(weight) == outputs else results[..., :outputs]
