"""The multiples of λ for `sweep: auto`, from a pair of seed 1's models."""

import logging

from dualsl.files import write_json
from dualsl.steps.evidence import weight_shifts
from dualsl.steps.job import Job
from dualsl.steps.loading import load_models, open_data
from dualsl.steps.marginal_scores import load_scores
from dualsl.workflow.step_settings import Sweep
from dualsl.workflow.sweep import FILE, automatic_scales

log = logging.getLogger(__name__)


def run(job: Job) -> None:
    settings = Sweep(**job.spec.settings)
    with open_data(job) as data:
        models, scores = load_models(job, settings.models, data), load_scores(job.spec, "train")
        shifts = weight_shifts(models, data.splits["train"], scores, settings.lambdas)
    scales = automatic_scales(list(shifts.values()))
    log.info("the sweep: %s times the base λ", ", ".join(f"{scale:g}" for scale in scales))
    write_json(job.folder / FILE, {"scales": scales})
