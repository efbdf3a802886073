"""The setting `compile`: in training, the marked functions run as `torch.compile` fuses them.

In an image network they are its repeated blocks, which compile in a fraction of the whole's time.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, wraps
from types import SimpleNamespace
from typing import Any

import torch

MOST_VERSIONS = 128  # of a function: one for each kind of block, resolution and size of batch

# Not a context variable, since a GPU's backward pass has a thread of its own.
_setting = SimpleNamespace(on=False)


@contextmanager
def compiling() -> Iterator[None]:
    _setting.on = True
    try:
        with torch._dynamo.config.patch(recompile_limit=MOST_VERSIONS):
            yield
    finally:
        _setting.on = False


def compilable[Function: Callable](any_shape: bool = False) -> Callable[[Function], Function]:
    """Without `any_shape`, each shape is compiled for itself, which gives faster kernels."""

    def decorate(function: Any) -> Any:
        compiled = cache(lambda: torch.compile(function, dynamic=any_shape))

        @wraps(function)
        def call(*arguments: Any) -> Any:
            wanted = not torch.compiler.is_compiling() and _setting.on and torch.is_grad_enabled()
            return (compiled() if wanted else function)(*arguments)

        return call

    return decorate
