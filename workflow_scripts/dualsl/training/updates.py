"""Parameter updates through torch's functional optimisers.

The `torch.optim` classes import the compiler, which costs every job more than a second.
"""

import torch
from torch import Tensor
from torch.optim.adadelta import adadelta
from torch.optim.adam import adam
from torch.optim.sgd import sgd

from dualsl.training.settings import Optimizer

ADADELTA_RHO, ADADELTA_EPSILON, ADAM_EPSILON = 0.95, 1e-6, 1e-8


def initial_state(settings: Optimizer, parameter: Tensor) -> list[Tensor]:
    """What the optimiser remembers about one parameter."""
    if settings.name == "sgd":
        return [torch.zeros_like(parameter)] if settings.momentum else []
    step_device = parameter.device if settings.name == "adam" else "cpu"
    step = torch.zeros((), device=step_device)
    return [torch.zeros_like(parameter), torch.zeros_like(parameter), step]


@torch.no_grad()
def update(
    settings: Optimizer, rate: float, parameters: list[Tensor], states: list[list[Tensor]]
) -> None:
    gradients = [parameter.grad for parameter in parameters if parameter.grad is not None]
    memory: list[list] = [list(column) for column in zip(*states, strict=True)]
    shared: dict = {"lr": rate, "weight_decay": settings.weight_decay, "maximize": False}
    if settings.name == "adam":
        means, squares, steps = memory
        adam(
            parameters,
            gradients,
            means,
            squares,
            [],
            steps,
            fused=True,
            decoupled_weight_decay=True,
            amsgrad=False,
            beta1=settings.betas[0],
            beta2=settings.betas[1],
            eps=ADAM_EPSILON,
            **shared,
        )
    elif settings.name == "sgd":
        sgd(
            parameters,
            gradients,
            memory[0] if memory else [],
            foreach=True,
            momentum=settings.momentum,
            dampening=0.0,
            nesterov=settings.nesterov,
            **shared,
        )
    else:
        squares, deltas, steps = memory
        adadelta(
            parameters,
            gradients,
            squares,
            deltas,
            steps,
            foreach=True,
            rho=ADADELTA_RHO,
            eps=ADADELTA_EPSILON,
            **shared,
        )
