"""One DSL run. If it diverges, that is its result, and the rest of the sweep goes on."""

import logging

from dualsl.errors import DivergedError
from dualsl.files import write_json
from dualsl.steps.job import Job
from dualsl.steps.loading import open_data
from dualsl.steps.marginal_scores import load_scores
from dualsl.steps.train import fit
from dualsl.training.dual_objective import DualSupervised

log = logging.getLogger(__name__)


def run(job: Job) -> None:
    settings = job.spec.settings
    with open_data(job) as data:
        log_px, log_py = (side.to(data.device) for side in load_scores(job.spec, "train"))
        objective = DualSupervised(log_px, log_py, settings["lambda_xy"], settings["lambda_yx"])
        try:
            fit(job, data, objective)
        except DivergedError as error:
            log.warning("diverged: %s. The report will show this run as diverged.", error)
            write_json(job.folder / "training.json", {"diverged": True, "history": []})
