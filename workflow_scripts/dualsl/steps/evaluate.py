"""Metrics, predictions and samples of trained pairs of models."""

import logging
from collections import defaultdict
from functools import cache
from typing import Any

import numpy as np
from safetensors.numpy import save

from dualsl.arms import ROLES, SECOND
from dualsl.data.dataset import Dataset
from dualsl.data.examples import examples_of, for_each_row
from dualsl.duality import gap
from dualsl.files import read_json, write_json, write_lines
from dualsl.inference.reranker import Reranker, Weights
from dualsl.inference.samples import judge_samples
from dualsl.metrics.likelihood import nll
from dualsl.metrics.metric import POOLED, Metric, References, load_metric
from dualsl.models.building import build_model, target_of
from dualsl.models.model import Decoding, Model, Outputs
from dualsl.steps.evidence import training_loss, weight_shifts
from dualsl.steps.job import Job
from dualsl.steps.loading import open_data
from dualsl.steps.marginal_scores import load_scores
from dualsl.workflow.step_settings import Evaluate

log = logging.getLogger(__name__)


def run(job: Job) -> None:
    settings = Evaluate(**job.spec.settings)
    with open_data(job) as data:
        for name in settings.runs:
            if read_json(job.spec.input(f"{name}/primal") / "training.json")["diverged"]:
                row = {"model": "pair", "split": "valid", "metric": "diverged", "value": 1}
                result: dict[str, Any] = {"rows": [row], "notes": {}}
            else:
                result = Evaluation(job, settings, data, name).result()
            write_json(job.folder / f"{name}.json", result)


class Evaluation:
    """Of one run."""

    def __init__(self, job: Job, settings: Evaluate, data: Dataset, name: str) -> None:
        self.job, self.settings, self.data, self.name = job, settings, data, name
        self.run, decoding = settings.runs[name], Decoding(**settings.evaluation)
        nbest = decoding.beam if self.run.reranks else 1
        self.decoding = decoding.model_copy(update={"nbest": nbest, "seed": self.run.seed})
        self.model = cache(self._model)
        self.outputs = {role: self.outputs_of(role) for role in ROLES}
        self.measured: dict[tuple[str, str], dict[str, float]] = defaultdict(dict)
        self.statistics: dict[str, np.ndarray] = {}  # by example, for the intervals
        self.metrics: dict[tuple[str, str], Metric] = {}  # by role, and name in the results
        self.notes: dict[str, str] = {}
        self.weights: dict[str, Weights] = {}

    def _model(self, role: str) -> Model:
        def member(name: str) -> Model:
            trained = self.job.spec.input(f"{self.name}/{name}")
            return build_model(self.run.models[name], role, self.data, trained)

        if SECOND + role in self.run.models:
            return member(role).ensembled(member(SECOND + role))
        return member(role)

    def outputs_of(self, role: str) -> dict[str, Outputs]:
        model, target = self.model(role), target_of(role, self.data)
        return {
            split.name: model.outputs(examples_of(split, target), target, self.decoding)
            for split in self.data.held_out
        }

    def result(self) -> dict[str, Any]:
        for role in ROLES:
            self.measure_model(role)
        for split in self.data.held_out:
            self.measure_likelihoods(split.name)
        self.pool_test_sets()
        self.measure_training()
        if self.settings.encode:
            stem, encode = (
                self.job.folder / f"{self.name}-dual-samples",
                self.settings.encode.load(),
            )
            self.measured["dual", "samples"]["recognised"] = judge_samples(
                self.model("dual"), self.model("judge"), self.data, encode, self.decoding, stem
            )
        (self.job.folder / f"{self.name}.safetensors").write_bytes(save(self.statistics))
        rows = [
            {"model": model, "split": split, "metric": metric, "value": value}
            for (model, split), metrics in self.measured.items()
            for metric, value in metrics.items()
        ]
        return {"rows": rows, "notes": self.notes, "inference": self.weights}

    def measure_model(self, role: str) -> None:
        """By the arm's own decoder, and beside that by the other: with or without reranking."""
        metrics = list(map(load_metric, self.settings.metrics[role]))
        reranker: Reranker = self.settings.reranker.load()(self.model, role)
        valid = self.outputs[role]["valid"]
        if self.run.reranks and isinstance(valid, reranker.ranks):
            beam = self.run.reranked_beam or self.decoding.beam
            self.weights[role] = reranker.choose(valid, self.run.decoder, metrics, beam)
        for split, outputs in self.outputs[role].items():
            if not (weights := self.weights.get(role)):
                self.record(role, outputs, metrics)
                continue
            main, other, aside = outputs, reranker.rerank(outputs, weights), "dual_inference"
            if self.run.decoder != "plain":
                main, other, aside = other, main, "alone"
            self.record(role, main, metrics)
            if split == "valid":
                self.measured[role, split]["alpha"] = weights["alpha"]
            self.record(role, other, metrics[:1], aside)

    def record(self, role: str, outputs: Outputs, metrics: list[Metric], aside: str = "") -> None:
        """Outputs that are set `aside` get that name after their metric's, and only their text."""
        split, labels = outputs.split.name, self.data.sides["y"]
        measured = self.measured[role, split]
        for metric in metrics:
            name = f"{metric.name}_{aside}" if aside else metric.name
            statistics = metric.measure(outputs)
            self.keep(role, split, name, metric, statistics)
            for label in np.unique(outputs.split.y.values) if metric.by_class else ():
                of_class = statistics[outputs.split.y.values == label]
                measured[f"{name}_{labels.classes[label]}"] = metric.summarise(of_class)
            if metric.signature:
                note = metric.signature(References(outputs.split, outputs.target))
                self.notes[f"{metric.name} {outputs.target.name} {split}"] = note
        if not aside:
            headline = metrics[0].name
            log.debug("%s, %s: %s %s %.2f", self.name, split, role, headline, measured[headline])
        for ending, lines in outputs.files().items():
            if not aside or ending == "txt":
                parts = filter(None, [f"{self.name}-{role}-{split}", aside, ending])
                write_lines(self.job.folder / ".".join(parts), for_each_row(outputs.split, lines))

    def keep(self, role: str, split: str, name: str, metric: Metric, found: np.ndarray) -> None:
        self.measured[role, split][name] = metric.summarise(found)
        self.statistics[f"{role} {split} {name}"] = np.ascontiguousarray(found)
        self.metrics[role, name] = metric

    def pool_test_sets(self) -> None:
        tests = [split.name for split in self.data.held_out if split.name != "valid"]
        for (role, name), metric in list(self.metrics.items()) if tests[1:] else ():
            parts = [self.statistics[f"{role} {split} {name}"] for split in tests]
            self.keep(role, POOLED, name, metric, np.concatenate(parts))

    def measure_likelihoods(self, split: str) -> None:
        scores = load_scores(self.job.spec, split, self.name)
        primal, dual = (self.outputs[role][split].row_log_probs for role in ROLES)
        gaps = gap(scores["x"], primal, scores["y"], dual).double()
        self.measured["pair", split] |= {
            "duality": gaps.square().mean().item(),
            "gap_mean": gaps.mean().item(),
            "gap_sd": gaps.std(correction=0).item(),
        }
        for role, log_probs, column in zip(ROLES, (primal, dual), (1, 3), strict=True):
            self.keep(role, split, nll.name, nll, nll.measure(self.outputs[role][split]))
            if "truth" in scores:
                self.measured[role, split]["kl"] = (
                    (scores["truth"][:, column] - log_probs).mean().item()
                )

    def measure_training(self) -> None:
        train, scores = self.data.splits["train"], load_scores(self.job.spec, "train", self.name)
        models = {role: self.model(role) for role in ROLES}
        shifts = weight_shifts(models, train, scores, self.settings.lambdas)
        for role, model in models.items():
            self.measured[role, "train"] |= {
                "nll": training_loss(model, train, scores),
                "weight_shift": shifts[role],
            }
