"""Metrics, predictions and samples of trained pairs of models."""

import logging
from typing import Any

from dualsl.duality import gap
from dualsl.errors import UserError
from dualsl.files import read_json, write_json, write_lines
from dualsl.steps.job import Job
from dualsl.steps.loading import build_model, open_data
from dualsl.steps.marginal_scores import load_scores
from dualsl.training.dataset import Dataset
from dualsl.training.model import Outcome

log = logging.getLogger(__name__)


def run(job: Job) -> None:
    with open_data(job) as data:
        for name in job.spec.settings["runs"]:
            if read_json(job.spec.input(f"{name}/primal") / "training.json")["diverged"]:
                row = {"model": "pair", "split": "valid", "metric": "diverged", "value": 1}
                result: dict[str, Any] = {"rows": [row], "notes": {}}
            else:
                result = evaluate_run(job, data, name)
            write_json(job.folder / f"{name}.json", result)


def evaluate_run(job: Job, data: Dataset, name: str) -> dict[str, Any]:
    spec, task = job.spec, job.task_module("evaluate")
    run, settings = spec.settings["runs"][name], spec.settings["evaluation"]
    models = {
        role: build_model(job, role, own, data, spec.input(f"{name}/{role}"))
        for role, own in run["models"].items()
    }
    measured: dict[tuple[str, str], dict[str, float]] = {}
    notes: dict[str, str] = {}
    for split in data.held_out:
        log_probs = {}
        for role in ("primal", "dual"):
            outcome: Outcome = task.evaluate(models[role], split, data, settings)
            log_probs[role], measured[role, split.name] = outcome.log_probs, outcome.metrics
            if models[role].metric not in outcome.metrics:
                raise UserError(f"`evaluate` must give the {role} model's {models[role].metric}.")
            notes |= outcome.notes
            for ending, lines in outcome.predictions.items():
                write_lines(job.folder / f"{name}-{role}-{split.name}.{ending}", lines)
        log_px, log_py = load_scores(spec, split.name)
        gaps = gap(log_px, log_probs["primal"], log_py, log_probs["dual"]).double()
        measured["pair", split.name] = {"duality": gaps.square().mean().item()}
        figures = (
            f"{role} {models[role].metric} {measured[role, split.name][models[role].metric]:.2f}"
            for role in log_probs
        )
        log.info("%s, %s: %s", name, split.name, ", ".join(figures))
    if "judge" in models:
        stem = job.folder / f"{name}-dual-samples"
        recognised = task.sample(models["dual"], models["judge"], data, settings, run["seed"], stem)
        measured["dual", "samples"] = {"recognised": recognised}
    rows = [
        {"model": model, "split": split, "metric": metric, "value": value}
        for (model, split), metrics in measured.items()
        for metric, value in metrics.items()
    ]
    return {"rows": rows, "notes": notes}
