"""Trains both baselines further by another method than DSL, such as minimum risk training."""

from dualsl.steps.job import Job
from dualsl.steps.loading import build_model, open_data
from dualsl.steps.train import fit_or_explain


def run(job: Job) -> None:
    spec = job.spec
    with open_data(job) as data:
        marginals = {
            role: build_model(job, role, spec.settings["marginal"], data, spec.input(role)).eval()
            for role in spec.needs
            if role.startswith("marginal_")
        }
        method = job.task_module(spec.settings["method"])
        fit_or_explain(job, data, method.build_objective(spec.settings["own"], data, marginals))
