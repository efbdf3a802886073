"""Plain supervised learning."""

from collections.abc import Mapping

from torch import Tensor

from dualsl.data.dataset import Batch
from dualsl.models.kernels.streams import in_parallel
from dualsl.models.model import Model
from dualsl.training.objectives.objective import Context, Objective


def build(context: Context) -> Objective:
    return likelihood


class Likelihood:
    replayable = True

    def __call__(self, models: Mapping[str, Model], batch: Batch) -> dict[str, Tensor]:
        losses = in_parallel(lambda model: model.log_prob_and_loss(batch)[1], [*models.values()])
        return dict(zip(models, losses, strict=True))


likelihood = Likelihood()
