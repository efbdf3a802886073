"""The processes that share one run under `torchrun`. Alone, each function does nothing."""

import torch
import torch.distributed as dist


def count() -> int:
    return dist.get_world_size() if dist.is_available() and dist.is_initialized() else 1


def rank() -> int:
    return dist.get_rank() if count() > 1 else 0


def any_says(flag: bool) -> bool:
    if count() == 1:
        return flag
    votes = torch.tensor(int(flag))
    dist.all_reduce(votes)
    return bool(votes)


def from_first[Value](value: Value) -> Value:
    """The first process's value."""
    box = [value]
    if count() > 1:
        dist.broadcast_object_list(box, device=torch.device("cpu"))
    return box[0]
