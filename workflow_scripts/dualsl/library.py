"""For your own PyTorch models: log-probabilities, marginals, and the pipeline's trainer."""

import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from dualsl.data.columns import Arrays
from dualsl.data.dataset import Batch, Split
from dualsl.data.sides import Side
from dualsl.duality import check_shapes
from dualsl.metrics.built_in import loss
from dualsl.models.kernels.precision import true_fp32
from dualsl.models.model import Model
from dualsl.training import loop
from dualsl.training.learner import Learner
from dualsl.training.objectives.dual_supervised import DualSupervised
from dualsl.training.settings import Lambdas, Optimizer, Training


def token_log_prob(logits: Tensor, targets: Tensor, ignore_index: int = -100) -> Tensor:
    """[batch, length, vocabulary], [batch, length] → [batch]: summed in fp32, without padding."""
    losses = nn.functional.cross_entropy(
        logits.float().flatten(0, 1), targets.flatten(), ignore_index=ignore_index, reduction="none"
    )
    return -losses.view_as(targets).sum(1)


def label_log_prob(labels: Tensor) -> Tensor:
    """log P̂(y) of each label, from its frequency among them. Pass the whole training set's."""
    return (labels.bincount() / len(labels)).log()[labels]


@torch.no_grad()
@true_fp32()
def score_marginal[Inputs](
    log_prob: Callable[[Inputs], Tensor], batches: Iterable[Inputs]
) -> Tensor:
    """A frozen marginal's value for every example, to compute once and index by row.

    Put its model in evaluation mode first.
    """
    return torch.cat([log_prob(batch).float() for batch in batches])


class Wrapped(Model):
    """A module that maps (given, target) to the target's log-probability."""

    def __init__(self, module: nn.Module, reverse: bool) -> None:
        super().__init__()
        self.module, self.reverse = module, reverse

    def log_prob(self, batch: Batch) -> Tensor:
        log_probs: Tensor = self.module(*(batch.y, batch.x) if self.reverse else (batch.x, batch.y))
        check_shapes(batch.rows, log_probs)
        return log_probs.float()


@dataclass
class InMemory:
    splits: dict[str, Split]
    device: torch.device


@true_fp32()
def train(
    primal: nn.Module,
    dual: nn.Module,
    pairs: tuple[Tensor, Tensor],
    valid: tuple[Tensor, Tensor],
    log_px: Tensor,
    log_py: Tensor,
    *,
    training: Training,
    optimizer: Optimizer,
    lambda_xy: float = 0.01,
    lambda_yx: float = 0.01,
    seed: int = 1,
) -> list[dict[str, Any]]:
    """Trains both in place, leaves each at its best validation loss, and returns those losses.

    `primal(x, y)` gives log P(y|x) and `dual(y, x)` gives log P(x|y). `log_px` and `log_py` hold
    one value for each of `pairs`. With both λ at 0 and the same seed, it trains the control.
    """
    if len({*map(len, pairs), len(log_px), len(log_py)}) > 1 or len(valid[0]) != len(valid[1]):
        raise ValueError("x, y, log_px and log_py need one row for each pair")
    device = next(primal.parameters()).device
    splits = {
        name: Split(name, Arrays(x.numpy(force=True), device), Arrays(y.numpy(force=True), device))
        for name, (x, y) in {"train": pairs, "valid": valid}.items()
    }
    learners = {
        "primal": Learner(Wrapped(primal, reverse=False), optimizer, loss, Side("y", Path(), {})),
        "dual": Learner(Wrapped(dual, reverse=True), optimizer, loss, Side("x", Path(), {})),
    }
    marginals = (side.detach().to(device) for side in (log_px, log_py))
    objective = DualSupervised(
        next(marginals), next(marginals), Lambdas(xy=lambda_xy, yx=lambda_yx)
    )
    with tempfile.TemporaryDirectory() as scratch:
        options = loop.LoopOptions(seed, Path(scratch), checkpoint_seconds=float("inf"))
        history = loop.train(learners, objective, InMemory(splits, device), training, options)
    for learner in learners.values():
        learner.model.load_state_dict(learner.best_weights)
        learner.model.eval()
    return history
