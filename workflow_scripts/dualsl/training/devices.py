"""Which device a job runs on, and in which precision."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path

import torch
from filelock import FileLock, Timeout

from dualsl.training.settings import Precision


@contextmanager
def claim_slot(locks: Path, names: Sequence[str]) -> Iterator[int]:
    """Waits until one of the named devices is free, holds it, and gives its position."""
    for index, name in cycle(enumerate(names)):
        try:
            held = FileLock(locks / f"gpu-{name}.lock").acquire(timeout=0)
        except Timeout:
            time.sleep(0.05)
            continue
        with held:
            yield index
        return


@contextmanager
def claim_device(locks: Path, use_gpu: bool) -> Iterator[torch.device]:
    """A GPU that no other job holds, or the CPU. Under `torchrun`, the process's own GPU."""
    if not (use_gpu and torch.cuda.is_available()):
        yield torch.device("cpu")
        return
    local_rank = os.environ.get("LOCAL_RANK")
    indices = [int(local_rank)] if local_rank else list(range(torch.cuda.device_count()))
    # By UUID, since Slurm shows each job its own device as number 0.
    names = [str(torch.cuda.get_device_properties(index).uuid) for index in indices]
    with claim_slot(locks, names) as position:
        torch.cuda.set_device(indices[position])
        yield torch.device("cuda", indices[position])


def uses_bf16(device: torch.device, precision: Precision) -> bool:
    """Without instructions for it, bf16 is slower than fp32."""
    if precision != "auto":
        return precision == "bf16"
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()


def device_name(device: torch.device) -> str:
    return torch.cuda.get_device_name(device) if device.type == "cuda" else "cpu"
