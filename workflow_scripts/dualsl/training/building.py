"""A task's models, new or from their weights."""

from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor

from dualsl.errors import UserError, unknown
from dualsl.metrics import METRICS
from dualsl.tasks.lookup import task_module
from dualsl.training.dataset import Dataset, Split
from dualsl.training.model import Model


def build_model(task: str, role: str, settings: dict, data: Dataset, trained: Path | None) -> Model:
    """`trained` is the folder that holds its weights, if any does."""
    if role.startswith("marginal_"):
        model: Model = task_module(task, "marginals").build_marginal(role[-1], settings, data)
    else:
        model = task_module(task, "models").build(role, settings, data)
    if model.metric not in METRICS:  # or the worst checkpoint might be kept as the best
        raise UserError(f"{task}: {unknown('metric', model.metric, METRICS)}")
    if trained:
        model.load_state_dict(load_file(trained / f"{role}.safetensors"))
    return model.to(data.device)


def prior_log_probs(data: Dataset, split: Split, side: str) -> Tensor:
    """Of a side of labels, which needs no model."""
    return torch.tensor(data.facts["class_prior"]).log()[torch.tensor(split.side(side).values)]
