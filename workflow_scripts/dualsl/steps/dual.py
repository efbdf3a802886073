"""Trains both models together, by an arm's objective.

If a run with a penalty diverges, that is its result, and the rest of the sweep goes on.
"""

import logging
from functools import partial

from dualsl.errors import DivergedError
from dualsl.files import write_json
from dualsl.steps.fitting import fit, fit_or_explain
from dualsl.steps.job import Job
from dualsl.steps.loading import load_models, open_data
from dualsl.steps.marginal_scores import load_scores
from dualsl.training.objectives.objective import Context
from dualsl.training.settings import Lambdas
from dualsl.workflow.step_settings import Dual
from dualsl.workflow.sweep import scale_of

log = logging.getLogger(__name__)


def run(job: Job) -> None:
    settings = Dual(**job.spec.settings)
    lambdas = scaled_lambdas(job, settings)
    scores = load_scores(job.spec, "train") if lambdas else {}
    with open_data(job) as data:
        architectures = {role: learner.model for role, learner in settings.learners.items()}
        starts = partial(load_models, job, architectures, data)
        context = Context(data, load_models(job, settings.marginals, data), lambdas, scores, starts)
        objective = settings.objective.load()(context, **settings.options)
        if not lambdas:
            return fit_or_explain(job, settings, data, objective)
        try:
            fit(job, settings, data, objective)
        except DivergedError as error:
            log.warning("diverged: %s. The report will show this run as diverged.", error)
            write_json(job.folder / "training.json", {"diverged": True, "history": []})


def scaled_lambdas(job: Job, settings: Dual) -> Lambdas | None:
    base, scale = settings.lambdas, settings.lambda_scale
    if "sweep" in job.spec.needs:
        scale = scale_of(job.spec.input("sweep"), scale)
    return base and base.model_copy(update={"xy": scale * base.xy, "yx": scale * base.yx})
