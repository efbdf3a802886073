"""In place of the training loop: a few timed steps, the largest batch among them."""

import time
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from dualsl.data.dataset import Batch
from dualsl.models.model import Model
from dualsl.training.learner import Learner
from dualsl.training.loop import Data, History, LoopOptions, measure, set_up
from dualsl.training.objectives.objective import Objective
from dualsl.training.settings import Training

TIMED_STEPS, TIMED_SECONDS = 20, 10  # at most


@dataclass
class AmongScored:
    """The objective, with other rows' marginal scores, since a rehearsal scores only a few."""

    objective: Objective
    scored: int

    @property
    def replayable(self) -> bool:
        return getattr(self.objective, "replayable", False)

    def __call__(self, models: Mapping[str, Model], batch: Batch) -> dict[str, Tensor]:
        return self.objective(models, batch._replace(rows=batch.rows % self.scored))


@dataclass
class Rehearsal:
    scored: int
    pace: dict[str, float] | None = None  # of the real run

    def train(
        self,
        learners: Mapping[str, Learner],
        objective: Objective,
        data: Data,
        training: Training,
        options: LoopOptions,
    ) -> History:
        objective = AmongScored(objective, self.scored)
        order, _, gradients = set_up(learners, objective, data, training, options)
        longer = order.lengths.max(1)

        def size(rows: np.ndarray) -> int:
            return int(len(rows) * longer[rows].max())

        def seconds_for(rows: np.ndarray) -> float:
            started = time.monotonic()
            gradients.accumulate(rows)
            for learner in learners.values():
                learner.step(0, order.steps)
            if data.device.type == "cuda":
                torch.cuda.synchronize()
            return time.monotonic() - started

        # The first steps make the optimisers' state, and on a GPU compile and record graphs.
        usual, largest = order.batches[:TIMED_STEPS], max(order.batches, key=size)
        for rows in 2 * usual if data.device.type == "cuda" else [min(usual, key=size)[:2]]:
            seconds_for(rows)
        # Of a batch's parts, the last two need as much memory as all.
        largest = np.concatenate(np.array_split(largest, min(gradients.parts, len(largest)))[-2:])
        gradients.parts = min(2, training.micro_batches)
        slowest, timed = seconds_for(largest), list[float]()
        gradients.parts = training.micro_batches
        while len(timed) < len(usual) and slowest + sum(timed) < TIMED_SECONDS:
            timed.append(seconds_for(usual[len(timed)]))
        seconds = sum(timed) or slowest
        tokens = sum(map(size, usual[: len(timed)] or [largest]))
        seconds_a_step = seconds / tokens * float(np.mean(list(map(size, order.batches))))
        self.pace = {
            "seconds": order.steps * seconds_a_step,
            "seconds_an_example": seconds_a_step / order.mean_size,
        }

        history = measure(learners, data, sorted({"valid", *options.watched}), step=1)
        for record in history:
            if record["split"] == "valid":
                learners[record["model"]].observe(record["value"])
        return history
