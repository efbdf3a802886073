"""Dual supervised learning (Xia et al., ICML 2017).

The public names load when first used, so that the workflow never pays for importing torch.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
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
    from dualsl.training.settings import Optimizer as Optimizer
    from dualsl.training.settings import Training as Training
else:
    _NAMES = {
        "duality": ["dual_inference", "duality_loss", "gap", "penalties"],
        "errors": ["UserError"],
        "finished": ["Finished", "Scores", "load"],
        "library": ["label_log_prob", "score_marginal", "token_log_prob", "train"],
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
