"""Scores every example under the frozen marginals, once."""

import logging

import torch

from dualsl.files import write_json
from dualsl.prepared import SIDES
from dualsl.steps.job import Job
from dualsl.steps.loading import build_model, open_data
from dualsl.steps.marginal_scores import save_scores
from dualsl.training.building import prior_log_probs

log = logging.getLogger(__name__)


def run(job: Job) -> None:
    spec = job.spec
    scores, rows = {}, []
    with open_data(job) as data:
        for side in SIDES:
            role = f"marginal_{side}"
            if role not in spec.needs:
                for name, split in data.splits.items():
                    scores[f"{name}.{side}"] = prior_log_probs(data, split, side)
                continue
            model = build_model(job, role, spec.settings["model"], data, spec.input(role))
            scores[f"train.{side}"] = model.score(data.splits["train"], spec.settings["examples"])
            for split in data.held_out:
                scores[f"{split.name}.{side}"] = log_probs = model.score(split)
                value = model.summarise(log_probs, split)
                rows.append(
                    {"model": role, "split": split.name, "metric": model.metric, "value": value}
                )
                log.info("%s: %s %s %.2f", role, split.name, model.metric, value)
        for name, split in data.splits.items() if spec.settings["truth"] else ():
            if (truth := job.task_module("truth").true_log_probs(data, split)) is not None:
                scores[f"{name}.truth"] = torch.tensor(truth, dtype=torch.float32)
    save_scores(spec, job.folder, scores)
    write_json(job.folder / "metrics.json", {"rows": rows})
