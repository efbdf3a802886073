"""One model in training: its optimiser, schedule, moving average and best weights."""

import copy
import math
from dataclasses import asdict
from typing import Any

import torch
from torch import Tensor, nn

from dualsl.data.dataset import Split
from dualsl.data.examples import examples_of
from dualsl.data.sides import Side
from dualsl.metrics.metric import Metric
from dualsl.models.model import Decoding, Model
from dualsl.training.muon import Muon, hidden_matrices
from dualsl.training.schedule import Plateau, learning_rate
from dualsl.training.settings import Optimizer

ADADELTA_RHO, ADADELTA_EPSILON = 0.95, 1e-6


def build_optimizer(settings: Optimizer, groups: list[dict]) -> torch.optim.Optimizer:
    shared: dict = {"params": groups, "weight_decay": settings.weight_decay}
    if settings.name in ("adam", "muon"):
        return torch.optim.AdamW(**shared, betas=settings.betas, fused=True)
    if settings.name == "sgd":
        return torch.optim.SGD(
            **shared, momentum=settings.momentum, nesterov=settings.nesterov, foreach=True
        )
    return torch.optim.Adadelta(**shared, rho=ADADELTA_RHO, eps=ADADELTA_EPSILON, foreach=True)


def validate(model: Model, split: Split, metric: Metric, target: Side) -> float:
    outputs = model.outputs(examples_of(split, target), target, Decoding(beam=model.valid_beam))
    return metric.summarise(metric.measure(outputs))


def trainable(model: Model) -> list[Tensor]:
    return [weight for weight in model.parameters() if weight.requires_grad]


def copy_weights(model: Model) -> dict[str, Tensor]:
    return {
        name: tensor.to("cpu", copy=True, memory_format=torch.contiguous_format)
        for name, tensor in model.state_dict().items()
    }


class Learner:
    """`metric`, on the `target` side of the validation data, chooses the weights to keep."""

    def __init__(self, model: Model, settings: Optimizer, metric: Metric, target: Side) -> None:
        self.model, self.settings, self.metric, self.target = model, settings, metric, target
        self.parameters: list[Tensor] = trainable(model)
        tables = {id(layer.weight) for layer in model.modules() if isinstance(layer, nn.Embedding)}
        self.embeddings = [weight for weight in self.parameters if id(weight) in tables]
        self.others = [weight for weight in self.parameters if id(weight) not in tables]
        matrices = hidden_matrices(model, self.others) if settings.name == "muon" else []
        self.muon = Muon(matrices, settings.betas[0], settings.weight_decay) if matrices else None
        taken = set(map(id, matrices))
        rest = [weight for weight in self.others if id(weight) not in taken]
        self.optimizer = build_optimizer(settings, [{"params": rest}, {"params": self.embeddings}])
        # What is validated and kept: the model itself, or its moving average.
        self.evaluated = model if settings.average is None else copy.deepcopy(model)
        self.plateau = Plateau()
        self.best_weights: dict[str, Tensor] = {}

    def step(self, step: int, steps: int) -> Tensor | float:
        """Applies and clears the gradients. Returns their norm before clipping."""
        norm: Tensor | float = 0.0
        if not self.plateau.finished:
            for embedding in self.embeddings if self.plateau.frozen else ():
                embedding.grad = None
            if self.settings.gradient_scale != 1:
                gradients = [weight.grad for weight in self.parameters if weight.grad is not None]
                torch._foreach_mul_(gradients, self.settings.gradient_scale)
            limit = self.settings.clip or math.inf
            norm = nn.utils.clip_grad_norm_(self.others + self.embeddings, limit, foreach=True)
            rate = learning_rate(self.settings, step, steps, self.plateau.decays)
            others, embeddings = self.optimizer.param_groups
            others["lr"], embeddings["lr"] = rate, self.settings.embedding_rate * rate
            self.optimizer.step()
            if self.muon:
                self.muon.param_groups[0]["lr"] = rate
                self.muon.step()
            if self.settings.average is not None:
                self._update_average(self.settings.average)
        for parameter in self.parameters:
            parameter.grad = None
        return norm

    @torch.no_grad()
    def _update_average(self, decay: float) -> None:
        torch._foreach_lerp_(trainable(self.evaluated), self.parameters, 1 - decay)
        for kept, current in zip(self.evaluated.buffers(), self.model.buffers(), strict=True):
            kept.copy_(current)

    def observe(self, value: float, keep_any: bool = False) -> None:
        """Takes the evaluated model's validation score, and keeps its weights if it is the best."""
        if self.plateau.observe(self.metric.sign * value, self.settings) or keep_any:
            self.best_weights = copy_weights(self.evaluated)

    def state_dict(self) -> dict[str, Any]:
        return {
            "model": self.model.state_dict(),
            "evaluated": self.evaluated.state_dict(),
            "optimizer": self.optimizer.state_dict(),
            "muon": self.muon and self.muon.state_dict(),
            "plateau": asdict(self.plateau),
            "best_weights": self.best_weights,
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.model.load_state_dict(state["model"])
        self.evaluated.load_state_dict(state["evaluated"])
        self.optimizer.load_state_dict(state["optimizer"])
        if self.muon:
            self.muon.load_state_dict(state["muon"])
        self.plateau = Plateau(**state["plateau"])
        self.best_weights = state["best_weights"]
