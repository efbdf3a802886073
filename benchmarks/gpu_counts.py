"""Counts what a DSL step of the `paper` preset asks of a GPU, without one.

    PYTHONPATH=../shared/tools python benchmarks/gpu_counts.py

It runs on `pretend_cuda`, a stand-in for CUDA, with tensors that have only shapes. Memory counts
live tensors, and not cuDNN's workspace, the allocator's slack or the CUDA context.
"""

import sys
import tempfile
import weakref
from pathlib import Path

import numpy as np
import pretend_cuda
import torch
from gpu import dsl_steps, write_inputs
from torch.utils._pytree import tree_leaves

from dualsl.data.dataset import Dataset
from dualsl.models.building import build_model
from dualsl.workflow.config import load_config
from dualsl.workflow.home import HOME

MOST_GB = 13  # for a card of 16 GB
WAITS = {"_local_scalar_dense", "nonzero", "bincount", "masked_select"}
NO_KERNEL = {"empty", "empty_like", "empty_strided", "new_empty", "_unsafe_view", "lift_fresh"}
# The experiment, and a batch's tokens an example: the usual ones, and the most.
CASES = [("en-fr", 28), ("en-de", 51), ("sentiment", 270), ("sentiment", 512), ("images", 1)]


class Counter:
    def __init__(self) -> None:
        self.operators = self.waits = self.bytes = self.peak = 0
        self.live: set[int] = set()

    def __call__(self, operator, arguments, options, result) -> None:
        to_host = getattr(options.get("device"), "type", None) == "cpu"
        self.waits += to_host or operator._opname in WAITS
        self.operators += not (operator.is_view or operator._opname in NO_KERNEL)
        for tensor in tree_leaves(result):
            if isinstance(tensor, torch.Tensor) and tensor.is_meta:
                self.hold(tensor.untyped_storage())

    def hold(self, storage) -> None:
        if id(storage) not in self.live:
            self.live.add(id(storage))
            self.bytes += storage.nbytes()
            self.peak = max(self.peak, self.bytes)
            weakref.finalize(storage, self.free, id(storage), storage.nbytes())

    def free(self, key: int, size: int) -> None:
        self.live.discard(key)
        self.bytes -= size


def count(name: str, tokens: int, precision: str) -> Counter:
    experiment = load_config(HOME / "presets", [], {"preset": "paper"}).experiments[name]
    primal = [experiment.primal, *experiment.variants.values()][-1]
    pretend_cuda.state.observe = counter = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        lengths = np.full(experiment.dsl.training.batch_size, tokens - 1)
        write_inputs(Path(scratch), experiment, lengths, side=32)
        data = Dataset(Path(scratch), pretend_cuda.CUDA)
        stages = {"primal": primal, "dual": experiment.dual}
        models = {role: build_model(stages[role].model, role, data, None) for role in stages}
        step = next(dsl_steps(experiment, data, models, 1, precision=precision))
        step()  # which makes the optimisers' state
        counter.operators = counter.waits = 0
        step()
    return counter


def main() -> None:
    pretend_cuda.state.host = torch.device("meta")
    torch.cuda.get_device_properties(0).total_memory = 16 * 10**9
    print("DSL step     Tokens  Operators  Host waits  GB, bf16   fp32")
    over = False
    for name, tokens in CASES:
        bf16, fp32 = (count(name, tokens, precision) for precision in ("bf16", "fp32"))
        print(
            f"{name:12}{tokens:7}{bf16.operators:11,}{bf16.waits:12}"
            f"{bf16.peak / 1e9:10.1f}{fp32.peak / 1e9:7.1f}"
        )
        over |= bool(bf16.waits) or fp32.peak / 1e9 > MOST_GB
    if over:
        sys.exit(f"A step waits for the host, or takes over {MOST_GB} GB.")


if __name__ == "__main__":
    main()
