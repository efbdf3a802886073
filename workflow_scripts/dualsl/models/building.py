"""A task's models, new or from their weights."""

from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor

from dualsl.data.dataset import Dataset, Split
from dualsl.errors import UserError, unknown
from dualsl.metrics import METRICS
from dualsl.models.model import Model
from dualsl.tasks.lookup import task_module


def build_model(task: str, role: str, settings: dict, data: Dataset, trained: Path | None) -> Model:
    """`trained` is the folder that holds its weights, if any does."""
    if role.startswith("marginal_"):
        model: Model = task_module(task, "marginals").build_marginal(role[-1], settings, data)
    else:
        model = task_module(task, "models").build(role, settings, data)
    if model.metric not in METRICS:  # or the worst checkpoint might be kept as the best
        raise UserError(f"{task}: {unknown('metric', model.metric, METRICS)}")
    if trained:
        weights = load_file(trained / f"{role}.safetensors")
        ties = {name: weights[first] for name, first in tied(model).items() if first in weights}
        model.load_state_dict(weights | ties)
    return model.to(data.device)


def tied(model: Model) -> dict[str, str]:
    """Each further name of a shared parameter → its first, which alone is stored."""
    first = {id(parameter): name for name, parameter in model.named_parameters()}
    everything = model.named_parameters(remove_duplicate=False)
    return {name: first[id(own)] for name, own in everything if first[id(own)] != name}


def prior_log_probs(data: Dataset, split: Split, side: str) -> Tensor:
    """Of a side of labels, which needs no model."""
    return torch.tensor(data.facts["class_prior"]).log()[torch.tensor(split.side(side).values)]
