"""Dual inference: choosing among a model's candidates with its partner's help."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar

from dualsl.arms import Recipe
from dualsl.data.dataset import Dataset, Split
from dualsl.models.model import Model, Outcome

Weights = dict[str, Any]  # chosen on validation data, and stored with a finished model


@dataclass
class BaseInference:
    """A task's `inference.Inference` fills this in, for one of its two models."""

    roles: ClassVar[tuple[str, ...]]  # the models that have candidates to choose among

    model: Callable[[str], Model]  # by role, marginals too
    role: str
    data: Dataset
    settings: dict  # the experiment's `evaluation`
    # The models' own outcomes by role and split, where they are known: work not to do twice.
    known: dict[tuple[str, str], Outcome] = field(default_factory=dict)

    def known_candidates(self, split: Split) -> Any:
        outcome = self.known.get((self.role, split.name))
        return outcome and outcome.candidates

    def choose(self, valid: Split, recipe: Recipe) -> Weights:
        """`alpha`, the model's own weight, and whatever else the other methods need."""
        raise NotImplementedError

    def evaluate(self, split: Split, weights: Weights) -> Outcome:
        raise NotImplementedError

    def predict(self, split: Split, inputs: list, weights: Weights) -> list:
        raise NotImplementedError
