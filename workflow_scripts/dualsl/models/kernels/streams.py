"""Independent work on several CUDA streams, so that small kernels share the card."""

from collections.abc import Callable, Sequence
from functools import cache

import torch


@cache
def branch(parent: torch.cuda.Stream, number: int) -> torch.cuda.Stream:
    return torch.cuda.Stream(parent.device)


def is_recording() -> bool:
    return torch.cuda.is_initialized() and torch.cuda.is_current_stream_capturing()


def in_parallel[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item]
) -> list[Result]:
    """`function` of each item. In a CUDA graph each gets a branch, in the backward pass too.

    Outside one it would gain nothing, since Python is slower than the kernels.
    """
    if len(items) == 1 or not is_recording():
        return list(map(function, items))
    parent, results = torch.cuda.current_stream(), []
    streams = [branch(parent, number) for number in range(len(items))]
    for stream, item in zip(streams, items, strict=True):
        stream.wait_stream(parent)
        with torch.cuda.stream(stream):
            results.append(function(item))
    for stream in streams:
        parent.wait_stream(stream)
    return results
