"""Counts what `paper`'s DSL steps, and decoding, ask of a GPU, without one.

    PYTHONPATH=../shared/tools python benchmarks/gpu_counts.py

It runs on `pretend_cuda`, a stand-in for CUDA, where a step's tensors have only shapes. Memory
counts live tensors, and not cuDNN's workspace, the allocator's slack or the CUDA context.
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
from dualsl.data.text.vocabulary import END
from dualsl.models.building import build_model
from dualsl.models.text.beam import beam_search, length_limits
from dualsl.models.text.generator import write_texts
from dualsl.models.text.language_model import LanguageModel
from dualsl.models.text.rnnsearch import RNNSearch
from dualsl.models.text.sampling import sample
from dualsl.workflow.config import load_config
from dualsl.workflow.home import HOME

MOST_GB = 13  # for a card of 16 GB
MOST_OPERATORS = 1800  # in the En-Fr step
POSITIONS_A_WAIT = 8  # at least
PRODUCTS = {"mm": 0, "addmm": 1}  # where each one's two matrices start
WAITS = {"_local_scalar_dense", "nonzero", "bincount", "masked_select"}
NO_KERNEL = {"empty", "empty_like", "empty_strided", "new_empty", "_unsafe_view", "lift_fresh"}
# The experiment, and a batch's tokens an example: the usual ones, and the most.
CASES = [("en-fr", 28), ("en-de", 51), ("sentiment", 270), ("sentiment", 512), ("images", 1)]


class Counter:
    def __init__(self) -> None:
        self.bytes = self.peak = 0
        self.live: set[int] = set()
        self.restart()

    def restart(self) -> None:
        self.operators = self.waits = self.flops = self.aligned_flops = 0

    def __call__(self, operator, arguments, options, result) -> None:
        to_host = getattr(options.get("device"), "type", None) == "cpu"
        masks = operator._opname == "index" and any(
            index is not None and index.dtype == torch.bool for index in arguments[1]
        )
        self.waits += to_host or masks or operator._opname in WAITS
        if operator._opname in PRODUCTS:
            self.multiply(*arguments[PRODUCTS[operator._opname] :], result)
        self.operators += not (operator.is_view or operator._opname in NO_KERNEL)
        for tensor in tree_leaves(result):
            if isinstance(tensor, torch.Tensor) and tensor.is_meta:
                self.hold(tensor.untyped_storage())

    def multiply(self, left, right, result) -> None:
        """The fastest kernels need each matrix's rows, or columns, a multiple of 8 values apart."""
        flops = left.numel() * right.size(1)
        self.flops += flops
        self.aligned_flops += flops * all(max(m.stride()) % 8 == 0 for m in (left, right, result))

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
        counter.restart()
        step()
    return counter


def decoding_waits() -> dict[str, float]:
    """Positions for each wait, with small models that never end a text before its limit."""
    pretend_cuda.state.host = torch.device("cpu")
    translator = RNNSearch(100, 100, 8, 8).to(pretend_cuda.CUDA).eval()
    generator = LanguageModel("x", 100, 8, 8, classes=2).to(pretend_cuda.CUDA)
    for model in (translator, generator):
        model.output.bias.data[END] = -1000
    source = torch.full((4, 27), 7).to(pretend_cuda.CUDA)
    searches = {
        "Beam search": lambda source: beam_search(translator, source, 12, length_limits(source))[0],
        "Sampling translations": lambda source: sample(translator, source, 4),
        "Sampling reviews": lambda source: write_texts(
            generator, source[:, 0] % 2, 2 * source.size(1), 1, seed=1
        ),
    }

    def counted(search, source) -> np.ndarray:
        pretend_cuda.state.observe = counter = Counter()
        return np.array([search(source).size(-1), counter.waits])

    # The difference leaves out the waits before the first position and after the last.
    longer = torch.cat([source, source[:, :24]], 1)
    return {
        name: np.divide(*(counted(search, longer) - counted(search, source)))
        for name, search in searches.items()
    }


def main() -> None:
    pretend_cuda.state.host = torch.device("meta")
    torch.cuda.get_device_properties(0).total_memory = 16 * 10**9
    print("DSL step     Tokens  Operators  Host waits  Aligned  GB, bf16   fp32")
    missed = []
    for name, tokens in CASES:
        bf16, fp32 = (count(name, tokens, precision) for precision in ("bf16", "fp32"))
        print(
            f"{name:12}{tokens:7}{bf16.operators:11,}{bf16.waits:12}"
            f"{bf16.aligned_flops / bf16.flops:9.1%}{bf16.peak / 1e9:10.1f}{fp32.peak / 1e9:7.1f}"
        )
        too_many = name == "en-fr" and bf16.operators > MOST_OPERATORS
        if too_many or bf16.waits or fp32.peak / 1e9 > MOST_GB:
            missed.append(name)
    for name, positions in decoding_waits().items():
        print(f"{name}: one host wait in {positions:.0f} positions")
        if positions < POSITIONS_A_WAIT:
            missed.append(name)
    if missed:
        sys.exit(f"Past a limit: {', '.join(missed)}.")


if __name__ == "__main__":
    main()
