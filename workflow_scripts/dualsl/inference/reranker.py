"""Dual inference: choosing among a model's candidates with its partner's help."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

from dualsl.arms import Decoder
from dualsl.metrics.metric import Metric
from dualsl.models.model import Model, Outputs

Weights = dict[str, Any]  # chosen on validation data, and stored with a finished model


@dataclass
class Reranker:
    """For one of a pair's two models. A task's recipe names the subclass."""

    ranks: ClassVar[type[Outputs]]  # a model with other outputs has no candidates for it

    model: Callable[[str], Model]  # by role, marginals too
    role: str

    def choose(self, valid: Any, decoder: Decoder, metrics: list[Metric], beam: int) -> Weights:
        """From the outputs on validation data. `alpha` is the model's own weight."""
        raise NotImplementedError

    def rerank(self, outputs: Any, weights: Weights) -> Outputs:
        raise NotImplementedError
