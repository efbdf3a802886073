"""Scores the training examples, or the held-out ones, under the frozen marginals, once."""

import logging

import torch

from dualsl.data.prepared import SIDES
from dualsl.files import write_json
from dualsl.models.building import prior_log_probs
from dualsl.steps.job import Job
from dualsl.steps.loading import build_model, open_data
from dualsl.steps.marginal_scores import save_scores

log = logging.getLogger(__name__)


def run(job: Job) -> None:
    spec = job.spec
    scores, rows = {}, []
    with open_data(job) as data:
        splits = data.held_out if spec.settings["held_out"] else [data.splits["train"]]
        for side in SIDES:
            role = f"marginal_{side}"
            if role not in spec.needs:
                for split in splits:
                    scores[f"{split.name}.{side}"] = prior_log_probs(data, split, side)
                continue
            model = build_model(job, role, spec.settings["model"], data, spec.input(role))
            for split in splits:
                log_probs = model.score(split, spec.settings["examples"])
                scores[f"{split.name}.{side}"] = log_probs
                if spec.settings["held_out"]:
                    value = model.summarise(log_probs, split)
                    row = {"model": role, "split": split.name, "metric": model.metric}
                    rows.append(row | {"value": value})
                    log.info("%s: %s %s %.2f", role, split.name, model.metric, value)
        for split in splits if spec.settings["truth"] else ():
            if (truth := job.task_module("truth").true_log_probs(data, split)) is not None:
                scores[f"{split.name}.truth"] = torch.tensor(truth, dtype=torch.float32)
    save_scores(spec, job.folder, scores)
    write_json(job.folder / "metrics.json", {"rows": rows})
