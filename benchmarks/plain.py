"""The same models and optimisers as ordinary PyTorch code would have them."""

import copy

import torch
from torch import Tensor, nn

from dualsl.models.images.generator import ImageModel
from dualsl.models.kernels.dropout import Dropout
from dualsl.models.model import Model
from dualsl.models.text.rnnsearch import RNNSearch
from dualsl.models.text.softmax import Softmax
from dualsl.training.settings import Optimizer


class PlainSoftmax(nn.Module):
    """Over the whole vocabulary."""

    def __init__(self, fused: Softmax) -> None:
        super().__init__()
        self.weight, self.bias = fused.weight, fused.bias

    def forward(self, features: Tensor, targets: Tensor) -> Tensor:
        logits = nn.functional.linear(features, self.weight, self.bias)
        return -nn.functional.cross_entropy(logits, targets, reduction="none")


class UnderAutocast(nn.Module):
    """A cuDNN layer as autocast runs it, in half precision. `run_recurrent` turns that off."""

    def __init__(self, layer: nn.RNNBase) -> None:
        super().__init__()
        self.layer = layer
        layer.flatten_parameters()

    def forward(self, inputs: Tensor, state=None):
        with torch.autocast("cuda", torch.bfloat16):
            return self.layer(inputs, state)


def plain_model(model: Model) -> Model:
    model = copy.deepcopy(model)
    for module in list(model.modules()):
        if isinstance(module, RNNSearch):
            module.stepwise = False
        elif isinstance(module, ImageModel):
            module.kept_images = None
        for name, child in module.named_children():
            if isinstance(child, Softmax):
                setattr(module, name, PlainSoftmax(child))
            elif isinstance(child, Dropout):
                setattr(module, name, nn.Dropout(child.p))
            elif isinstance(child, nn.RNNBase) and child.weight_hh_l0.is_cuda:
                setattr(module, name, UnderAutocast(child))
    return model


class PlainLearner:
    def __init__(self, model: nn.Module, settings: Optimizer) -> None:
        self.parameters, self.clip = list(model.parameters()), settings.clip
        shared = {"lr": settings.rate, "weight_decay": settings.weight_decay}
        self.optimizer = (
            torch.optim.SGD(self.parameters, momentum=settings.momentum, **shared)
            if settings.name == "sgd"
            else torch.optim.AdamW(self.parameters, betas=settings.betas, **shared)
        )

    def step(self) -> None:
        if self.clip:
            nn.utils.clip_grad_norm_(self.parameters, self.clip)
        self.optimizer.step()
        self.optimizer.zero_grad()
