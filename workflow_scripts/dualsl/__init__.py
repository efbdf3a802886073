"""Dual supervised learning (Xia et al., ICML 2017)."""

# These load when first used, so that the workflow never pays for importing torch.
__lazy_modules__ = [
    "dualsl.checks",
    "dualsl.data.corpus",
    "dualsl.data.dataset",
    "dualsl.data.sides",
    "dualsl.duality",
    "dualsl.errors",
    "dualsl.finished",
    "dualsl.library",
    "dualsl.metrics.metric",
    "dualsl.models.architecture",
    "dualsl.models.classifier",
    "dualsl.models.model",
    "dualsl.studies",
    "dualsl.tasks.experiment",
    "dualsl.training.settings",
]

from dualsl.checks import check_duality
from dualsl.data.corpus import Corpus, Preparation, Source
from dualsl.data.dataset import Batch, Split
from dualsl.data.sides import Side
from dualsl.duality import dual_inference, duality_loss, gap, penalties
from dualsl.errors import UserError
from dualsl.finished import Finished, Scores, load
from dualsl.library import label_log_prob, score_marginal, token_log_prob, train
from dualsl.metrics.metric import Metric
from dualsl.models.architecture import Architecture
from dualsl.models.classifier import Classifier
from dualsl.models.model import Model
from dualsl.studies import Study, results, run
from dualsl.tasks.experiment import Experiment
from dualsl.training.settings import Optimizer, Training

__all__ = [
    "Architecture",
    "Batch",
    "Classifier",
    "Corpus",
    "Experiment",
    "Finished",
    "Metric",
    "Model",
    "Optimizer",
    "Preparation",
    "Scores",
    "Side",
    "Source",
    "Split",
    "Study",
    "Training",
    "UserError",
    "check_duality",
    "dual_inference",
    "duality_loss",
    "gap",
    "label_log_prob",
    "load",
    "penalties",
    "results",
    "run",
    "score_marginal",
    "token_log_prob",
    "train",
]
