"""Trains one direction, or the judge, on its own."""

from dualsl.steps.fitting import fit_or_explain
from dualsl.steps.job import Job
from dualsl.steps.loading import open_data
from dualsl.workflow.step_settings import Train


def run(job: Job) -> None:
    with open_data(job) as data:
        fit_or_explain(job, Train(**job.spec.settings), data)
