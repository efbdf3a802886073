"""A dual task of your own: one number from another, and back. `dualsl run` here runs it."""

import numpy as np
import torch
from torch import Tensor, nn

import dualsl
from dualsl.data import prepared


class Line(dualsl.Corpus):
    def prepare(self, job: dualsl.Preparation) -> None:
        counts = dict(self.generated)
        for split, (count, random) in prepared.draws(counts).items():
            x = random.normal(size=count).astype(np.float32)
            y = 2 * x + random.normal(size=count).astype(np.float32)
            prepared.write_array(job.folder, split, "x", x)
            prepared.write_array(job.folder, split, "y", y)
        prepared.write_description(job.folder, job.label, counts)

    @staticmethod
    def encode(side: dualsl.Side, value: str) -> np.float32:
        """Only `dualsl predict` and `dualsl score` need this."""
        return np.float32(value)


class Gaussian(dualsl.Model):
    """P(target | given), or without `given`, P(target)."""

    def __init__(self, given: str | None, target: str, hidden: int) -> None:
        super().__init__()
        self.given, self.target = given, target
        self.network = nn.Sequential(nn.Linear(1, hidden), nn.ReLU(), nn.Linear(hidden, 2))

    def distribution(self, batch: dualsl.Batch) -> torch.distributions.Normal:
        inputs = getattr(batch, self.given) if self.given else torch.zeros_like(batch.x)
        mean, log_scale = self.network(inputs[:, None]).float().unbind(1)
        return torch.distributions.Normal(mean, log_scale.exp(), validate_args=False)

    def log_prob(self, batch: dualsl.Batch) -> Tensor:
        return self.distribution(batch).log_prob(getattr(batch, self.target))

    def generate(self, split: dualsl.Split, decoding) -> list[str]:
        """Only `dualsl predict` needs this, and a metric that reads predictions."""
        means = self.collect(lambda batch: self.distribution(batch).mean, split.batches())
        return [f"{mean:.3f}" for mean in means]


class Network(dualsl.Architecture):
    hidden: int

    def build(self, given: dualsl.Side | None, target: dualsl.Side) -> dualsl.Model:
        return Gaussian(given.name if given else None, target.name, self.hidden)


class Settings(dualsl.Experiment):
    sides = {"x": "numbers", "y": "numbers"}
    architectures = {"marginal": Network, "primal": Network, "dual": Network}

    data: Line
