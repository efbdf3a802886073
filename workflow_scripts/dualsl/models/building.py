"""Models, new or from their weights."""

from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor

from dualsl.data.dataset import Dataset, Split
from dualsl.data.sides import SIDES_OF_ROLE, Side
from dualsl.errors import UserError, WeightsMismatchError
from dualsl.models.architecture import Architecture
from dualsl.models.model import Model


def build_model(
    architecture: Architecture, role: str, data: Dataset, trained: Path | None
) -> Model:
    """`trained` is the folder that holds its weights, if any does."""
    given, target = SIDES_OF_ROLE[role]
    model = architecture.build(data.sides[given] if given else None, data.sides[target])
    if not isinstance(model, Model):
        raise UserError(f"{architecture.config_name()}: `build` must return a dualsl.Model.")
    if trained:
        weights = load_file(trained / f"{role}.safetensors")
        ties = {name: weights[first] for name, first in tied(model).items() if first in weights}
        try:
            model.load_state_dict(weights | ties)
        except RuntimeError as error:
            raise WeightsMismatchError(" ".join(str(error).split()[:40])) from None
    return model.to(data.device)


def tied(model: Model) -> dict[str, str]:
    """Each further name of a shared parameter → its first, which alone is stored."""
    first = {id(parameter): name for name, parameter in model.named_parameters()}
    everything = model.named_parameters(remove_duplicate=False)
    return {name: first[id(weight)] for name, weight in everything if first[id(weight)] != name}


def target_of(role: str, data: Dataset) -> Side:
    return data.sides[SIDES_OF_ROLE[role][1]]


def prior_log_probs(side: Side, split: Split) -> Tensor:
    """The marginal of labels, which needs no model."""
    return torch.tensor(side.class_prior).log()[torch.tensor(split.side(side.name).values)]
