"""The multiples of λ for `sweep: auto`, from seed 1's baselines."""

import logging

from dualsl.files import write_json
from dualsl.steps.evidence import weight_shifts
from dualsl.steps.job import Job
from dualsl.steps.loading import build_model, open_data
from dualsl.steps.marginal_scores import load_scores
from dualsl.workflow.sweep import FILE, ladder

log = logging.getLogger(__name__)


def run(job: Job) -> None:
    spec = job.spec
    with open_data(job) as data:
        models = {
            role: build_model(job, role, own, data, spec.input(role))
            for role, own in spec.settings["models"].items()
        }
        marginals = load_scores(spec, "train")
        shifts = weight_shifts(models, data.splits["train"], marginals, spec.settings["lambdas"])
    scales = ladder(list(shifts.values()))
    log.info("the sweep: %s times the base λ", ", ".join(f"{scale:g}" for scale in scales))
    write_json(job.folder / FILE, {"scales": scales})
