"""Trains by likelihood: a marginal, a baseline, or the two models of a control."""

import numpy as np
import torch
from safetensors.torch import save

from dualsl.data.dataset import Dataset
from dualsl.errors import DivergedError
from dualsl.files import write_json
from dualsl.model_files import with_checksum
from dualsl.models.building import tied
from dualsl.steps.job import Job
from dualsl.steps.loading import build_model, open_data
from dualsl.training.devices import uses_bf16
from dualsl.training.learner import Learner
from dualsl.training.loop import Run, train
from dualsl.training.objectives import Objective, likelihood
from dualsl.training.settings import Optimizer, Training


def run(job: Job) -> None:
    with open_data(job) as data:
        side = job.spec.settings.get("unpaired_side")
        if side and data.facts.get("unpaired", {}).get(side):
            data.splits["train"] = data.all_text(side)
        fit_or_explain(job, data, likelihood)


def fit_or_explain(job: Job, data: Dataset, objective: Objective) -> None:
    try:
        fit(job, data, objective)
    except DivergedError as error:
        raise DivergedError(f"{error}. Lower its optimizer's `rate`, or set `clip`.") from None


def fit(job: Job, data: Dataset, objective: Objective) -> None:
    settings = job.spec.settings
    torch.manual_seed(settings["seed"])
    learners = {}
    for role, own in sorted(settings["learners"].items(), reverse=True):
        trained = job.spec.input(role) if role in job.spec.needs else None
        model = build_model(job, role, own["model"], data, trained)
        if not trained:
            split = data.splits["train"]
            model.initialise(split.take(np.arange(min(len(split), model.initial_examples))))
        learners[role] = Learner(model, Optimizer(**own["optimizer"]))

    bf16 = uses_bf16(data.device, job.spec.precision)
    job.circumstances["precision"] = "bf16" if bf16 else "fp32"
    watched = settings.get("watched", ())
    run = Run(settings["seed"], job.checkpoints, job.checkpoint_seconds, bf16, watched)
    history = train(learners, objective, data, Training(**settings["training"]), run)
    job.started -= run.earlier_seconds
    for role, learner in learners.items():
        copies = tied(learner.model)
        weights = {name: own for name, own in learner.best_weights.items() if name not in copies}
        (job.folder / f"{role}.safetensors").write_bytes(with_checksum(save, weights))
    write_json(job.folder / "training.json", {"diverged": False, "history": history})
