"""Muon (Jordan et al. 2024), which moves a matrix equally far along each direction of its gradient.

torch's takes no convolutions, and computes in bf16, which many processors only emulate.
"""

from collections import defaultdict
from collections.abc import Sequence

import torch
from torch import Tensor

from dualsl.models.model import Model
from dualsl.models.text.softmax import Softmax

LEAST_SIDE = 16  # of a matrix. Thinner ones, such as the last layer for a few classes, suit Adam
ADAM_STEP = 0.2  # the usual size of Adam's step over its rate, so that both can share a rate
QUINTIC, ITERATIONS = (3.4445, -4.7750, 2.0315), 5


def hidden_matrices(model: Model, weights: Sequence[Tensor]) -> list[Tensor]:
    """The matrices and convolutions among its `weights`, but not a softmax's row for each word."""
    by_word = {id(layer.weight) for layer in model.modules() if isinstance(layer, Softmax)}
    return [
        weight
        for weight in weights
        if weight.ndim > 1 and id(weight) not in by_word
        if min(weight.flatten(1).shape) >= LEAST_SIDE
    ]


def orthogonalised(matrices: Tensor) -> Tensor:
    """[count, rows, columns], with each singular value brought near 1 (Newton-Schulz)."""
    if matrices.size(1) > matrices.size(2):
        return orthogonalised(matrices.mT).mT
    a, b, c = QUINTIC
    matrices = matrices / matrices.norm(dim=(1, 2), keepdim=True).clamp(min=1e-12)
    for _ in range(ITERATIONS):
        gram = matrices @ matrices.mT
        matrices = matrices.baddbmm(gram.baddbmm(gram, gram, beta=b, alpha=c), matrices, beta=a)
    return matrices


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: Sequence[Tensor], momentum: float, weight_decay: float) -> None:
        defaults = {"lr": 0.0, "momentum": momentum, "weight_decay": weight_decay}
        super().__init__([{"params": matrices}], defaults)

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        by_shape = defaultdict(list)  # those of one shape share their products
        for weight in group["params"]:
            if weight.grad is not None:
                by_shape[weight.shape].append(weight)
        for weights in by_shape.values():
            directions = torch.stack([self.look_ahead(weight) for weight in weights]).flatten(2)
            size = ADAM_STEP * max(directions.shape[1:]) ** 0.5
            for weight, change in zip(weights, orthogonalised(directions), strict=True):
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.sub_(change.reshape(weight.shape), alpha=group["lr"] * size)

    def look_ahead(self, weight: Tensor) -> Tensor:
        """The gradient with Nesterov's momentum."""
        assert weight.grad is not None
        momentum, state = self.param_groups[0]["momentum"], self.state[weight]
        if not state:
            state["mean"] = torch.zeros_like(weight)
        return weight.grad.lerp(state["mean"].lerp_(weight.grad, 1 - momentum), momentum)
