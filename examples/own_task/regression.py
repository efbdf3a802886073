"""A dual task of your own: one number from another, and back. `dualsl run` here runs it."""

import numpy as np
import torch
from torch import Tensor, nn

from dualsl.data import prepared
from dualsl.data.dataset import Batch, Dataset, Split
from dualsl.models.model import Model, Outcome
from dualsl.training.settings import Strict
from dualsl.workflow.experiment import Experiment, Stage


class Network(Strict):
    hidden: int


class Settings(Experiment):
    learned_marginals = "xy"
    headline = {"primal": "loss", "dual": "loss"}

    marginal: Stage[Network]
    primal: Stage[Network]
    dual: Stage[Network]


def prepare(settings: dict, files: dict, label: str, folder) -> None:
    for split, (count, random) in prepared.draws(settings["generated"]).items():
        x = random.normal(size=count).astype(np.float32)
        y = 2 * x + random.normal(size=count).astype(np.float32)
        prepared.write_array(folder, split, "x", x)
        prepared.write_array(folder, split, "y", y)
    prepared.write_description(folder, label, settings["generated"])


class Gaussian(Model):
    """P(target | given), or without `given`, P(target)."""

    def __init__(self, target: str, given: str | None, hidden: int) -> None:
        super().__init__()
        self.target, self.given = target, given
        self.network = nn.Sequential(nn.Linear(1, hidden), nn.ReLU(), nn.Linear(hidden, 2))

    def distribution(self, batch: Batch) -> torch.distributions.Normal:
        inputs = getattr(batch, self.given) if self.given else torch.zeros_like(batch.x)
        mean, log_scale = self.network(inputs[:, None]).float().unbind(1)
        return torch.distributions.Normal(mean, log_scale.exp(), validate_args=False)

    def log_prob(self, batch: Batch) -> Tensor:
        return self.distribution(batch).log_prob(getattr(batch, self.target))


def build_marginal(side: str, settings: dict, data: Dataset) -> Model:
    return Gaussian(side, None, **settings)


def build(role: str, settings: dict, data: Dataset) -> Model:
    return Gaussian("y", "x", **settings) if role == "primal" else Gaussian("x", "y", **settings)


def evaluate(model: Model, split: Split, data: Dataset, settings: dict) -> Outcome:
    log_probs = model.score(split)
    return Outcome(log_probs, {"loss": model.summarise(log_probs, split)})


# Only `dualsl predict` and `dualsl score` need these two.


def encode(data: Dataset, side: str, text: str) -> np.float32:
    return np.float32(text)


def predict(model: Gaussian, split: Split, inputs, data, settings, seed) -> list[str]:
    means = model.collect(lambda batch: model.distribution(batch).mean, split.batches())
    return [f"{mean:.3f}" for mean in means]
