"""One DSL run. If it diverges, that is its result, and the rest of the sweep goes on."""

import logging

from dualsl.errors import DivergedError, UserError
from dualsl.files import write_json
from dualsl.steps.job import Job
from dualsl.steps.loading import open_data
from dualsl.steps.marginal_scores import load_scores, load_truth
from dualsl.steps.train import fit
from dualsl.training.dual_objective import DualSupervised
from dualsl.workflow.sweep import scale_of

log = logging.getLogger(__name__)


def run(job: Job) -> None:
    spec, settings = job.spec, job.spec.settings
    scale = settings["lambda_scale"]
    if "ladder" in spec.needs:
        scale = scale_of(spec.input("ladder"), scale)
    log_px, log_py = load_scores(spec, "train")
    if settings.get("true_marginals"):
        if (truth := load_truth(spec, "train")) is None:
            raise UserError("true_marginals needs whole words, with none cut off or left as UNK.")
        log_px, log_py = truth[:, 0], truth[:, 2]
    lambda_xy, lambda_yx = (scale * base for base in settings["lambdas"])
    with open_data(job) as data:
        objective = DualSupervised(
            log_px.to(data.device),
            log_py.to(data.device),
            lambda_xy,
            lambda_yx,
            settings.get("placebo", False),
        )
        try:
            fit(job, data, objective)
        except DivergedError as error:
            log.warning("diverged: %s. The report will show this run as diverged.", error)
            write_json(job.folder / "training.json", {"diverged": True, "history": []})
