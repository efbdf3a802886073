"""The one training loop: for marginals, baselines, controls and DSL, in every task."""

import logging
import math
import signal
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch

from dualsl.data.dataset import Split
from dualsl.errors import DivergedError
from dualsl.training import checkpoints, processes
from dualsl.training.batching import BatchOrder
from dualsl.training.gradients import Gradients, Losses
from dualsl.training.learner import Learner, validate
from dualsl.training.objectives.objective import Objective
from dualsl.training.progress import Progress
from dualsl.training.settings import Speedups, Training

log = logging.getLogger(__name__)

STEPS_BETWEEN_CHECKS = 20  # reading the loss makes a GPU wait, so it is not read at every step

History = list[dict[str, Any]]  # step, model, split, metric, value


class Data(Protocol):
    @property
    def splits(self) -> dict[str, Split]: ...

    @property
    def device(self) -> torch.device: ...


@dataclass
class LoopOptions:
    seed: int
    checkpoints: Path
    checkpoint_seconds: float = 120
    bf16: bool = False
    watched: Sequence[str] = ()  # splits that are measured from step 0 for curves, never to choose
    speedups: Speedups = field(default_factory=Speedups)
    curves: Path | None = None  # the folder for TensorBoard
    earlier_seconds: float = 0  # set on resuming: the training time that the checkpoint holds


def train(
    learners: Mapping[str, Learner],
    objective: Objective,
    data: Data,
    training: Training,
    options: LoopOptions,
) -> History:
    """Trains, or resumes, and leaves each learner's `best_weights` on validation."""
    order, losses, gradients = set_up(learners, objective, data, training, options)
    validations = range(1, training.validations + 1)
    validated_steps = {math.ceil(order.steps * n / training.validations) for n in validations}

    if saved := checkpoints.load(options.checkpoints):
        step, history, options.earlier_seconds = saved["step"], saved["history"], saved["seconds"]
        for role, learner in learners.items():
            learner.load_state_dict(saved["learners"][role])
        log.info("resuming at step %d", step)
    else:
        step, history = 0, measure(learners, data, options.watched, step=0)

    losses.train()
    progress = Progress(list(learners), step, order.steps, options.checkpoints, options.curves)
    last_saved = time.monotonic()
    canary = torch.zeros((), device=data.device)  # stays zero while all is finite
    with stop_requests() as stops:
        while step < order.steps and not all(
            learner.plateau.finished for learner in learners.values()
        ):
            seed_step(options.seed, step, data.device)
            loss = gradients.accumulate(order.rows(step))
            norms = sum(learner.step(step, order.steps) for learner in learners.values())
            canary += 0 * (loss.sum() + norms)
            step += 1

            validating = step in validated_steps
            stopping = processes.any_says(bool(stops))
            overdue = time.monotonic() - last_saved >= options.checkpoint_seconds
            saving = stopping or processes.any_says(overdue)
            checking = validating or saving or step % STEPS_BETWEEN_CHECKS == 0
            if checking and processes.any_says(bool(canary.isnan())):
                raise DivergedError(f"the loss stopped being finite by step {step}")
            if validating:
                records = measure(learners, data, sorted({"valid", *options.watched}), step)
                for record in records:
                    if record["split"] == "valid":
                        learners[record["model"]].observe(record["value"], training.keep == "last")
                history += records
                losses.train()
            progress.advance(step, loss, history)
            if saving:
                seconds = options.earlier_seconds + time.monotonic() - progress.started
                save(learners, options.checkpoints, step, history=history, seconds=seconds)
                last_saved = time.monotonic()
            if stopping:
                log.info("stopped at step %d; the same command resumes from there", step)
                raise SystemExit(128 + max(stops, default=signal.SIGTERM))
    return history


def set_up(
    learners: Mapping[str, Learner],
    objective: Objective,
    data: Data,
    training: Training,
    options: LoopOptions,
) -> tuple[BatchOrder, Losses, Gradients]:
    models = {role: learner.model for role, learner in learners.items()}
    sides = "".join(sorted({side for model in models.values() for side in model.sides}))
    split = data.splits["train"]
    order = BatchOrder(split.lengths(sides, training.examples), training, options.seed)
    losses = Losses(models, objective).train()
    gradients = Gradients(
        losses, split, order.mean_size, training.micro_batches, options.bf16, options.speedups
    )
    return order, losses, gradients


def save(learners: Mapping[str, Learner], folder: Path, step: int, **record: Any) -> None:
    if processes.rank() == 0:
        states = {role: learner.state_dict() for role, learner in learners.items()}
        checkpoints.save(folder, step, {"step": step, "learners": states, **record})


def seed_step(seed: int, step: int, device: torch.device) -> None:
    """Dropout and augmentation depend on the step alone, so resuming needs no random state."""
    value = int(np.random.SeedSequence([seed, step, processes.rank()]).generate_state(1)[0])
    torch.default_generator.manual_seed(value)
    if device.type == "cuda":
        torch.cuda.manual_seed(value)


def measure(
    learners: Mapping[str, Learner], data: Data, splits: Sequence[str], step: int
) -> History:
    records: History = []
    if processes.rank() == 0:
        for learner in learners.values() if "valid" in splits else ():
            learner.evaluated.calibrate(data.splits["valid"])
        records = [
            {
                "step": step,
                "model": role,
                "split": split,
                "metric": learner.metric.name,
                "value": validate(
                    learner.evaluated, data.splits[split], learner.metric, learner.target
                ),
            }
            for role, learner in learners.items()
            for split in splits
        ]
    records = processes.from_first(records)
    weights = (tensor for learner in learners.values() for tensor in learner.parameters)
    finite = all(math.isfinite(record["value"]) for record in records)
    if not (finite and all(tensor.isfinite().all() for tensor in weights)):
        metrics = " or ".join(sorted({record["metric"] for record in records})) or "score"
        raise DivergedError(f"the weights, or their {metrics}, stopped being finite by step {step}")
    return records


@contextmanager
def stop_requests() -> Iterator[list[int]]:
    """Collects SIGTERM and Ctrl-C, so that the loop can finish its step and save."""
    received: list[int] = []
    handlers = {
        number: signal.signal(number, lambda number, _: received.append(number))
        for number in (signal.SIGTERM, signal.SIGINT)
    }
    try:
        yield received
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
