"""What an objective is. Each other module here has `build(context, **options) -> Objective`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from torch import Tensor

from dualsl.data.dataset import Batch, Dataset
from dualsl.models.model import Model
from dualsl.training.settings import Lambdas

# From the models by role and a batch, each model's loss for each example.
# One whose attribute `replayable` is true promises what `Model.replayable` does.
Objective = Callable[[Mapping[str, Model], Batch], dict[str, Tensor]]


@dataclass
class Context:
    """What `build` is given, before the settings of the arm."""

    data: Dataset
    marginals: Mapping[str, Model]  # if the arm's section `needs_marginals`
    # For an arm with a penalty: its λ, and the marginals' log-probabilities, by side and row.
    lambdas: Lambdas | None
    scores: Mapping[str, Tensor]
    starts: Callable[[], Mapping[str, Model]]  # loads the baselines that the arm trains further
