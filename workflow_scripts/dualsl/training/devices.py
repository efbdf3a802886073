"""Which device a job runs on, and in which precision."""

import os
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import product
from pathlib import Path

import torch
from filelock import BaseFileLock, Timeout

from dualsl.errors import UserError
from dualsl.locks import lock_at
from dualsl.training.settings import Precision

LOCKS = Path(".snakemake/dualsl")
# What the builds of torch for CUDA 13 need: the driver's version, and a Turing card or later.
CUDA_13_DRIVER, CUDA_13_CAPABILITY = 580, 7.5

# Until the process ends, since only then is all of its memory on the device free.
_held: dict[str, BaseFileLock] = {}


def claim_slot(
    locks: Path, names: Sequence[str], wait: bool = True, jobs_per_gpu: int = 1
) -> tuple[int, BaseFileLock] | None:
    """Locks a place on one of the named devices, and gives the device's position.

    Every device gets a first job before any gets a second.
    """
    places = [
        (index, lock_at(locks / f"gpu-{name}-{place}.lock"))
        for place, (index, name) in product(range(jobs_per_gpu), enumerate(names))
    ]
    while True:
        for index, lock in places:
            with suppress(Timeout):
                lock.acquire(timeout=0)
                return index, lock
        if not wait:
            return None
        time.sleep(0.05)


def claim_device(use_gpu: bool, wait: bool = True, jobs_per_gpu: int = 1) -> torch.device:
    """A GPU that fewer than `jobs_per_gpu` processes of the project hold, or else the CPU.

    Under `torchrun` it is the process's own GPU.
    """
    if not use_gpu:
        return torch.device("cpu")
    if not torch.cuda.is_available():
        refuse_unusable_gpu()
        return torch.device("cpu")
    local_rank = os.environ.get("LOCAL_RANK")
    indices = [int(local_rank)] if local_rank else list(range(torch.cuda.device_count()))
    # By UUID, since Slurm shows each job its own device as number 0.
    names = [str(torch.cuda.get_device_properties(index).uuid) for index in indices]
    if not _held.keys() & names:
        if not (claimed := claim_slot(LOCKS, names, wait, jobs_per_gpu)):
            return torch.device("cpu")
        _held[names[claimed[0]]] = claimed[1]
    device = torch.device(
        "cuda", next(i for i, name in zip(indices, names, strict=True) if name in _held)
    )
    torch.cuda.set_device(device)
    try:
        torch.ones(1, device=device).item()
    except RuntimeError as error:
        if "no kernel image" in str(error):  # the card is too old or too new for this build
            refuse_unusable_gpu()
        raise
    return device


def refuse_unusable_gpu() -> None:
    """If the driver lists one. Otherwise weeks of GPU work would start on the CPU."""
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        return
    query = ["nvidia-smi", "--query-gpu=name,driver_version,compute_cap", "--format=csv,noheader"]
    try:
        listed = subprocess.run(
            query, capture_output=True, text=True, check=True, timeout=60
        ).stdout
        name, driver, capability = listed.splitlines()[0].rsplit(", ", 2)
        modern = (
            int(driver.partition(".")[0]) >= CUDA_13_DRIVER
            and float(capability) >= CUDA_13_CAPABILITY
        )
    except (OSError, subprocess.SubprocessError, ValueError, IndexError):
        return
    build = "for CUDA 13 (cu130)" if modern else "2.14 for CUDA 12.6 (cu126), the last for CUDA 12"
    raise UserError(
        f"torch {torch.__version__} cannot use this machine's {name}, with driver {driver}. Install"
        f" torch {build}, with its torchvision, as pytorch.org/get-started says. To use the CPU,"
        " add `--resources gpu=0`."
    )


def uses_bf16(device: torch.device, precision: Precision) -> bool:
    """Without instructions for it, bf16 is slower than fp32."""
    if precision != "auto":
        return precision == "bf16"
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()


def device_name(device: torch.device) -> str:
    return torch.cuda.get_device_name(device) if device.type == "cuda" else "cpu"
