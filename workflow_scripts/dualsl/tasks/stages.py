"""The settings of an experiment's stages: a model trained alone, or both trained further."""

from contextlib import suppress
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, PositiveFloat, model_validator

from dualsl.arms import LIKELIHOOD, ROLES, Arm
from dualsl.errors import UserError
from dualsl.models.architecture import AnyArchitecture, Architecture, find_architecture
from dualsl.strict import Strict
from dualsl.training.settings import Optimizer, Training

Synthetic = Annotated[float, Field(ge=0, le=100)]


def merge(base: Any, override: Any) -> Any:
    """Mappings merge key by key; anything else is replaced.

    A `model` that changes its architecture inherits only the keys that the new one has.
    """
    if not (isinstance(base, dict) and isinstance(override, dict)):
        return override
    if (name := override.get("architecture")) and name != base.get("architecture"):
        with suppress(UserError):  # it is reported, with its place, when the stage is checked
            known = find_architecture(str(name)).model_fields
            base = {key: value for key, value in base.items() if key in known}
    return base | {key: merge(base.get(key), value) for key, value in override.items()}


class Stage(Strict):
    """A model that is trained on its own or, without `training`, used as it is built."""

    model: AnyArchitecture
    training: Training | None
    optimizer: Optimizer | None = None

    @model_validator(mode="after")
    def check_optimizer(self) -> Self:
        if self.training and not self.optimizer:
            raise ValueError("`training` needs an `optimizer`.")
        return self


class Section(Strict):
    """The settings with which some arms train both models further."""

    needs_marginals: ClassVar[bool] = False  # the models themselves, not just their scores
    reads_unpaired: ClassVar[bool] = False
    architectures: ClassVar[tuple[type[Architecture], ...]] = (Architecture,)  # that it can train

    training: Training

    def optimizer_key(self, role: str) -> str:
        return f"{role}_optimizer"

    def training_for(self, arm: Arm) -> Training:
        return self.training

    def objective_for(self, arm: Arm, has_unpaired: bool) -> tuple[str, dict[str, Any]]:
        """A module of `training/objectives`, and the options of its `build`."""
        if arm.objective == LIKELIHOOD:
            return LIKELIHOOD, {}
        shared = {"training", *map(self.optimizer_key, ROLES)}
        return arm.objective, self.model_dump(mode="json", exclude=shared) | arm.options

    def reranked_beam(self) -> int | None:
        """For these arms' dual inference, in place of `evaluation.beam`."""
        return None


class TwoOptimizers(Section):
    primal_optimizer: Optimizer
    dual_optimizer: Optimizer


class OneOptimizer(Section):
    optimizer: Optimizer

    def optimizer_key(self, role: str) -> str:
        return "optimizer"


class Dsl(TwoOptimizers):
    """The control has the same settings, with λ = 0."""

    lambda_xy: PositiveFloat
    lambda_yx: PositiveFloat
    test_curve: bool = False  # also measure the test set at each validation, for Figure 1b
    # For labelled data, `mixture` takes P(x) = Σ P(y) P(x|y) from the seed's baseline generator.
    marginal: Literal["learned", "mixture"] = "learned"
    dropout_in_gap: bool = True

    def objective_for(self, arm: Arm, has_unpaired: bool) -> tuple[str, dict[str, Any]]:
        return arm.objective, arm.options
