"""What the steps that train share: from a job's settings to the weights in its folder."""

import logging
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save

from dualsl.data.dataset import Dataset
from dualsl.errors import DivergedError
from dualsl.files import write_json
from dualsl.metrics.metric import load_metric
from dualsl.model_files import with_checksum
from dualsl.models.building import build_model, target_of, tied
from dualsl.models.model import Model
from dualsl.steps.job import Job
from dualsl.training import processes
from dualsl.training.devices import uses_bf16
from dualsl.training.learner import Learner, copy_weights, validate
from dualsl.training.loop import History, LoopOptions, train
from dualsl.training.objectives.likelihood import likelihood
from dualsl.training.objectives.objective import Objective
from dualsl.workflow.step_settings import Train

log = logging.getLogger(__name__)


def fit_or_explain(
    job: Job, settings: Train, data: Dataset, objective: Objective = likelihood
) -> None:
    try:
        fit(job, settings, data, objective)
    except DivergedError as error:
        raise DivergedError(f"{error}. Lower its optimizer's `rate`, or set `clip`.") from None


def fit(job: Job, settings: Train, data: Dataset, objective: Objective) -> None:
    torch.manual_seed(settings.seed)
    models = {}
    for role, learner in sorted(settings.learners.items(), reverse=True):
        trained = job.spec.input(role) if role in job.spec.needs else None
        models[role] = model = build_model(learner.model, role, data, trained)
        if not settings.training:
            model.leave_untrained()
        elif not trained:
            split = data.splits["train"]
            model.initialise(split.take(np.arange(min(len(split), model.initial_examples))))
            model.fit_directly(split)

    history = (
        train_models(job, settings, models, data, objective)
        if settings.training
        else measure_untrained(settings, models, data)
    )
    for role, model in models.items():
        copies = tied(model)
        weights = {
            name: tensor for name, tensor in copy_weights(model).items() if name not in copies
        }
        (path := job.folder / f"{role}.safetensors").write_bytes(with_checksum(save, weights))
        model.export(path, job.folder / role)
    write_json(job.folder / "training.json", {"diverged": False, "history": history})


def train_models(
    job: Job, settings: Train, models: dict[str, Model], data: Dataset, objective: Objective
) -> History:
    """Leaves each with the weights of its best validation."""
    assert settings.training
    learners = {}
    for role, model in models.items():
        optimizer = settings.learners[role].optimizer
        metric = load_metric(settings.learners[role].metric)
        assert optimizer
        learners[role] = Learner(model, optimizer, metric, target_of(role, data))
    bf16 = uses_bf16(data.device, job.spec.precision)
    job.circumstances["precision"] = "bf16" if bf16 else "fp32"
    options = LoopOptions(
        settings.seed,
        job.checkpoints,
        job.checkpoint_seconds,
        bf16,
        settings.watched,
        settings.speedups,
    )
    if job.tensorboard and processes.rank() == 0:
        options.curves = Path(job.spec.results, "tensorboard", job.spec.name)
    history = (job.train or train)(learners, objective, data, settings.training, options)
    job.started -= options.earlier_seconds
    for learner in learners.values():
        learner.model.load_state_dict(learner.best_weights)
    return history


def measure_untrained(settings: Train, models: dict[str, Model], data: Dataset) -> History:
    ((role, model),) = models.items()
    metric = load_metric(settings.learners[role].metric)
    value = validate(model, data.splits["valid"], metric, target_of(role, data))
    log.info("not trained, since its `training` is null: valid %s %.2f", metric.name, value)
    return [{"step": 0, "model": role, "split": "valid", "metric": metric.name, "value": value}]
