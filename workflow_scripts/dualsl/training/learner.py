"""One model in training: its optimiser, schedule, moving average and best weights."""

import copy
import math
from dataclasses import asdict
from typing import Any

import torch
from torch import Tensor, nn

from dualsl.metrics import merit
from dualsl.models.model import Model
from dualsl.training.schedule import Plateau, learning_rate
from dualsl.training.settings import Optimizer
from dualsl.training.updates import initial_state, update


class Learner:
    def __init__(self, model: Model, settings: Optimizer) -> None:
        self.model, self.settings = model, settings
        self.parameters: list[Tensor] = list(model.parameters())
        self.states = [initial_state(settings, parameter) for parameter in self.parameters]
        embeddings = {id(m.weight) for m in model.modules() if isinstance(m, nn.Embedding)}
        self.groups: tuple[list, list] = [], []  # of (parameter, state): the others, the embeddings
        for parameter, state in zip(self.parameters, self.states, strict=True):
            self.groups[id(parameter) in embeddings].append((parameter, state))
        # What is validated and kept: the model itself, or its moving average.
        self.evaluated = model if settings.average is None else copy.deepcopy(model)
        self.plateau = Plateau()
        self.best_weights: dict[str, Tensor] = {}

    def step(self, step: int, steps: int) -> Tensor | float:
        """Applies and clears the gradients. Returns their norm before clipping."""
        norm: Tensor | float = 0.0
        if not self.plateau.finished:
            others, embeddings = (
                [(parameter, state) for parameter, state in group if parameter.grad is not None]
                for group in self.groups
            )
            if self.plateau.frozen:
                embeddings = []
            live = [parameter for parameter, _ in others + embeddings]
            norm = nn.utils.clip_grad_norm_(live, self.settings.clip or math.inf, foreach=True)
            rate = learning_rate(self.settings, step, steps, self.plateau.decays)
            for group, factor in ((others, 1), (embeddings, self.settings.embedding_rate)):
                if group:
                    update(self.settings, factor * rate, *map(list, zip(*group, strict=True)))
            if self.settings.average is not None:
                self._update_average(self.settings.average)
        for parameter in self.parameters:
            parameter.grad = None
        return norm

    @torch.no_grad()
    def _update_average(self, decay: float) -> None:
        torch._foreach_lerp_(list(self.evaluated.parameters()), self.parameters, 1 - decay)
        for kept, current in zip(self.evaluated.buffers(), self.model.buffers(), strict=True):
            kept.copy_(current)

    def observe(self, value: float) -> None:
        """Takes the evaluated model's validation score, and keeps its weights if it is the best."""
        if self.plateau.observe(merit(self.model.metric, value), self.settings):
            self.best_weights = {
                name: tensor.to("cpu", copy=True, memory_format=torch.contiguous_format)
                for name, tensor in self.evaluated.state_dict().items()
            }

    def state_dict(self) -> dict[str, Any]:
        return {
            "model": self.model.state_dict(),
            "evaluated": self.evaluated.state_dict(),
            "optimizer": self.states,
            "plateau": asdict(self.plateau),
            "best_weights": self.best_weights,
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.model.load_state_dict(state["model"])
        self.evaluated.load_state_dict(state["evaluated"])
        for tensors, saved_tensors in zip(self.states, state["optimizer"], strict=True):
            for tensor, saved in zip(tensors, saved_tensors, strict=True):
                tensor.copy_(saved)
        self.plateau = Plateau(**state["plateau"])
        self.best_weights = state["best_weights"]
