"""Lower precision where autocast does not reach, and full precision where scores need it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor


@contextmanager
def true_fp32() -> Iterator[None]:
    """cuDNN rounds fp32 to TF32 by default, which moves an image's score as much as DSL does."""
    cudnn: Any = torch.backends.cudnn
    backends = [cudnn.conv, cudnn.rnn, torch.backends.cuda.matmul]
    before = [backend.fp32_precision for backend in backends]
    for backend in backends:
        backend.fp32_precision = "ieee"
    try:
        yield
    finally:
        for backend, precision in zip(backends, before, strict=True):
            backend.fp32_precision = precision


def autocast(tensor: Tensor) -> Tensor:
    """In the type that autocast gives matrix products, if it is on."""
    device = tensor.device.type
    on = torch.is_autocast_enabled(device)
    return tensor.to(torch.get_autocast_dtype(device)) if on else tensor
