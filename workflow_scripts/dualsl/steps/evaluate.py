"""Metrics, predictions and samples of trained pairs of models."""

import logging
from collections import defaultdict
from functools import cache
from typing import Any

import numpy as np
from safetensors.numpy import save
from torch import Tensor

from dualsl.arms import ROLES
from dualsl.data.dataset import Dataset, Split
from dualsl.duality import gap
from dualsl.errors import UserError
from dualsl.files import read_json, write_json, write_lines
from dualsl.models.model import Model, Outcome
from dualsl.steps.evidence import training_loss, weight_shifts
from dualsl.steps.job import Job
from dualsl.steps.loading import build_model, open_data
from dualsl.steps.marginal_scores import load_scores, load_truth
from dualsl.tasks.inference import Weights

log = logging.getLogger(__name__)


def run(job: Job) -> None:
    with open_data(job) as data:
        for name in job.spec.settings["runs"]:
            if read_json(job.spec.input(f"{name}/primal") / "training.json")["diverged"]:
                row = {"model": "pair", "split": "valid", "metric": "diverged", "value": 1}
                result: dict[str, Any] = {"rows": [row], "notes": {}}
            else:
                result = Evaluation(job, data, name).result()
            write_json(job.folder / f"{name}.json", result)


class Evaluation:
    """Of one run."""

    def __init__(self, job: Job, data: Dataset, name: str) -> None:
        self.job, self.data, self.name = job, data, name
        self.run, self.task = job.spec.settings["runs"][name], job.task_module("evaluate")
        self.settings = job.spec.settings["evaluation"]
        self.model = cache(self._model)
        self.measured: dict[tuple[str, str], dict[str, float]] = defaultdict(dict)
        self.statistics: dict[str, np.ndarray] = {}
        self.notes: dict[str, str] = {}
        self.weights: dict[str, Weights] = {}

    def _model(self, role: str) -> Model:
        trained = self.job.spec.input(f"{self.name}/{role}")
        return build_model(self.job, role, self.run["models"][role], self.data, trained)

    def result(self) -> dict[str, Any]:
        outcomes = {
            (role, split.name): self.evaluate(role, split)
            for role in ROLES
            for split in self.data.held_out
        }
        for role in ROLES:
            self.infer_and_record(role, outcomes)
        for split in self.data.held_out:
            log_probs = (outcomes[role, split.name].log_probs for role in ROLES)
            self.measure_likelihoods(split.name, *log_probs)
        self.measure_training()
        if "judge" in self.run["models"]:
            stem = self.job.folder / f"{self.name}-dual-samples"
            models = self.model("dual"), self.model("judge")
            recognised = self.task.sample(*models, self.data, self.settings, self.run["seed"], stem)
            self.measured["dual", "samples"]["recognised"] = recognised
        (self.job.folder / f"{self.name}.safetensors").write_bytes(save(self.statistics))
        rows = [
            {"model": model, "split": split, "metric": metric, "value": value}
            for (model, split), metrics in self.measured.items()
            for metric, value in metrics.items()
        ]
        return {"rows": rows, "notes": self.notes, "inference": self.weights}

    def evaluate(self, role: str, split: Split) -> Outcome:
        model = self.model(role)
        outcome: Outcome = self.task.evaluate(model, split, self.data, self.settings)
        if model.metric not in outcome.metrics:
            raise UserError(f"`evaluate` must give the {role} model's {model.metric}.")
        self.measured[role, split.name] |= outcome.metrics
        return outcome

    def infer_and_record(self, role: str, outcomes: dict[tuple[str, str], Outcome]) -> None:
        """An arm with a recipe of its own is judged with its inference, and all others without."""
        model, recipe = self.model(role), self.run["recipe"]
        kind = getattr(self.job.task_module("inference"), "Inference", None)
        inference = None
        if kind and role in kind.roles:
            settings = self.settings | self.run["inference"]
            inference = kind(self.model, role, self.data, settings, outcomes)
            self.weights[role] = inference.choose(self.data.splits["valid"], recipe)
            self.measured[role, "valid"]["alpha"] = self.weights[role]["alpha"]
        for split in self.data.held_out:
            outcome = outcomes[role, split.name]
            if inference:
                other = inference.evaluate(split, self.weights[role])
                if recipe != "dual":
                    outcome, other = other, outcome
                self.record(role, split, other, "dual_inference" if recipe == "dual" else "alone")
            self.record(role, split, outcome)
            value = outcome.metrics[model.metric]
            log.info("%s, %s: %s %s %.2f", self.name, split.name, role, model.metric, value)

    def record(self, role: str, split: Split, outcome: Outcome, aside: str = "") -> None:
        """Of an outcome that is set `aside` under that name, only the metric and text are kept."""
        metric = self.model(role).metric
        name = f"{metric}_{aside}" if aside else metric
        self.measured[role, split.name] |= (
            {name: outcome.metrics[metric]} if aside else outcome.metrics
        )
        self.notes |= outcome.notes
        statistics = outcome.statistics
        if statistics is None and metric == "loss":
            statistics = -outcome.log_probs.numpy()[:, None]
        if statistics is not None:
            self.statistics[f"{role} {split.name} {name}"] = np.ascontiguousarray(statistics, float)
        for ending, lines in outcome.predictions.items():
            if not aside or ending == "txt":
                parts = filter(None, [f"{self.name}-{role}-{split.name}", aside, ending])
                write_lines(self.job.folder / ".".join(parts), lines)

    def measure_likelihoods(self, split: str, primal: Tensor, dual: Tensor) -> None:
        log_px, log_py = load_scores(self.job.spec, split)
        gaps = gap(log_px, primal, log_py, dual).double()
        self.measured["pair", split] |= {
            "duality": gaps.square().mean().item(),
            "gap_mean": gaps.mean().item(),
            "gap_sd": gaps.std(correction=0).item(),
        }
        truth = load_truth(self.job.spec, split)
        for role, log_probs, column in zip(ROLES, (primal, dual), (1, 3), strict=True):
            self.measured[role, split]["nll"] = -log_probs.double().mean().item()
            if truth is not None:
                self.measured[role, split]["kl"] = (truth[:, column] - log_probs).mean().item()

    def measure_training(self) -> None:
        spec, train = self.job.spec, self.data.splits["train"]
        models = {role: self.model(role) for role in ROLES}
        marginals = load_scores(spec, "train")
        shifts = weight_shifts(models, train, marginals, spec.settings["lambdas"])
        for role, model in models.items():
            self.measured[role, "train"] |= {
                "nll": training_loss(model, train, marginals),
                "weight_shift": shifts[role],
            }
