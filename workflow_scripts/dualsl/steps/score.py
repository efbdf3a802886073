"""Scores the training examples, or the held-out ones, under the frozen marginals, once."""

import logging
from dataclasses import replace

import numpy as np
import torch

from dualsl.data.columns import Arrays
from dualsl.data.dataset import Split
from dualsl.data.sides import Side
from dualsl.files import write_json
from dualsl.metrics.metric import load_metric
from dualsl.models.building import build_model, prior_log_probs
from dualsl.models.model import Decoding, Model
from dualsl.steps.job import Job
from dualsl.steps.loading import open_data
from dualsl.steps.marginal_scores import save_scores
from dualsl.workflow.step_settings import Score

log = logging.getLogger(__name__)


def run(job: Job) -> None:
    settings, rows = Score(**job.spec.settings), []
    scores: dict[str, torch.Tensor] = {}
    with open_data(job) as data:
        splits = data.held_out if settings.held_out else [data.splits["train"]]
        for name, side in data.sides.items():
            if (role := f"marginal_{name}") not in settings.marginals:
                if not (name == "x" and settings.mixture):  # which is scored below
                    for split in splits:
                        scores[f"{split.name}.{name}"] = prior_log_probs(side, split)
                continue
            model = build_model(settings.marginals[role], role, data, job.spec.input(role))
            for split in splits:
                outputs = model.outputs(split, side, Decoding())
                outputs.log_probs = scores[f"{split.name}.{name}"] = model.score(
                    split, settings.examples
                )
                if settings.held_out:
                    metric = load_metric(settings.metrics[role])
                    value = metric.summarise(metric.measure(outputs))
                    rows.append(
                        {"model": role, "split": split.name, "metric": metric.name, "value": value}
                    )
                    log.debug("%s: %s %s %.2f", role, split.name, metric.name, value)
        if settings.mixture:
            generator = build_model(settings.mixture, "dual", data, job.spec.input("dual"))
            for split in splits:
                scores[f"{split.name}.x"] = mixture_log_probs(
                    generator, split, data.sides["y"], settings.examples
                )
        for split in splits:
            truth = settings.true_log_probs and settings.true_log_probs.load()(data, split)
            if truth is not None:
                scores[f"{split.name}.truth"] = torch.tensor(truth, dtype=torch.float32)
    save_scores(job.spec, job.folder, scores, settings.held_out)
    write_json(job.folder / "metrics.json", {"rows": rows})


def mixture_log_probs(
    generator: Model, split: Split, labels: Side, limit: int | None
) -> torch.Tensor:
    """log Σ P(y) P(x|y), which costs a pass of the generator for each class."""
    joint = []
    for label, prior in enumerate(torch.tensor(labels.class_prior).log()):
        all_alike = Arrays(np.full(len(split), label), split.y.device)
        joint.append(prior + generator.score(replace(split, y=all_alike), limit))
    return torch.stack(joint).logsumexp(0)
