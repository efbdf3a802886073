"""Trains a model of P(x) or P(y), on that side of the pairs and any unpaired text."""

from dualsl.models.building import target_of
from dualsl.steps.fitting import fit_or_explain
from dualsl.steps.job import Job
from dualsl.steps.loading import open_data
from dualsl.workflow.step_settings import Marginal


def run(job: Job) -> None:
    settings = Marginal(**job.spec.settings)
    (role,) = settings.learners
    with open_data(job) as data:
        side = target_of(role, data).name
        if settings.with_unpaired and data.unpaired.get(side):
            data.splits["train"] = data.all_text(side)
        fit_or_explain(job, settings, data)
