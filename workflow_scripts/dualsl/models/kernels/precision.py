"""Lower precision where autocast does not reach, and full precision where scores need it."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import torch
from torch import Tensor

CUDNN: Any = torch.backends.cudnn


@contextmanager
def fp32_precision(precision: str, *backends: Any) -> Iterator[None]:
    before = [backend.fp32_precision for backend in backends]
    for backend in backends:
        backend.fp32_precision = precision
    try:
        yield
    finally:
        for backend, earlier in zip(backends, before, strict=True):
            backend.fp32_precision = earlier


@contextmanager
def true_fp32() -> Iterator[None]:
    """cuDNN rounds fp32 to TF32 by default, which moves an image's score as much as DSL does."""
    with fp32_precision("ieee", CUDNN.conv, CUDNN.rnn, torch.backends.cuda.matmul):
        yield


def tf32_recurrence() -> AbstractContextManager:
    """For both passes of a bf16 step, in which cuDNN's recurrent layers keep fp32 states."""
    return fp32_precision("tf32", CUDNN.rnn)


def autocast(tensor: Tensor) -> Tensor:
    """In the type that autocast gives matrix products, if it is on."""
    device = tensor.device.type
    on = torch.is_autocast_enabled(device)
    return tensor.to(torch.get_autocast_dtype(device)) if on else tensor
