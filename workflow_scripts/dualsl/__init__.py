"""Dual supervised learning (Xia et al., ICML 2017).

The public names load when first used, so that the workflow never pays for importing torch.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dualsl.data.corpus import Corpus as Corpus
    from dualsl.data.corpus import Preparation as Preparation
    from dualsl.data.corpus import Source as Source
    from dualsl.data.dataset import Batch as Batch
    from dualsl.data.dataset import Split as Split
    from dualsl.data.sides import Side as Side
    from dualsl.duality import dual_inference as dual_inference
    from dualsl.duality import duality_loss as duality_loss
    from dualsl.duality import gap as gap
    from dualsl.duality import penalties as penalties
    from dualsl.errors import UserError as UserError
    from dualsl.finished import Finished as Finished
    from dualsl.finished import Scores as Scores
    from dualsl.finished import load as load
    from dualsl.library import label_log_prob as label_log_prob
    from dualsl.library import score_marginal as score_marginal
    from dualsl.library import token_log_prob as token_log_prob
    from dualsl.library import train as train
    from dualsl.metrics.metric import Metric as Metric
    from dualsl.models.architecture import Architecture as Architecture
    from dualsl.models.classifier import Classifier as Classifier
    from dualsl.models.model import Model as Model
    from dualsl.tasks.experiment import Experiment as Experiment
    from dualsl.training.settings import Optimizer as Optimizer
    from dualsl.training.settings import Training as Training
else:
    _NAMES = {
        "data.corpus": ["Corpus", "Preparation", "Source"],
        "data.dataset": ["Batch", "Split"],
        "data.sides": ["Side"],
        "duality": ["dual_inference", "duality_loss", "gap", "penalties"],
        "errors": ["UserError"],
        "finished": ["Finished", "Scores", "load"],
        "library": ["label_log_prob", "score_marginal", "token_log_prob", "train"],
        "metrics.metric": ["Metric"],
        "models.architecture": ["Architecture"],
        "models.classifier": ["Classifier"],
        "models.model": ["Model"],
        "tasks.experiment": ["Experiment"],
        "training.settings": ["Optimizer", "Training"],
    }
    __all__ = [name for names in _NAMES.values() for name in names]

    def __getattr__(name: str) -> Any:
        for module, names in _NAMES.items():
            if name in names:
                return getattr(importlib.import_module(f"dualsl.{module}"), name)
        raise AttributeError(f"module 'dualsl' has no attribute '{name}'")

    def __dir__() -> list[str]:
        return __all__
