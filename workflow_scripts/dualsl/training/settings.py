"""Settings of the training loop. Free of torch, since the workflow checks them too."""

from typing import Literal, Self

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from dualsl.strict import Fraction, Strict

Precision = Literal["auto", "fp32", "bf16"]


class Speedups(Strict):
    """Ways to train faster, which change rounding and which values dropout drops."""

    compile: Literal["gpu"] | bool = False
    cuda_graphs: bool = False


NO_SPEEDUPS = Speedups()


class Training(Strict):
    """Which batches a run sees, and when it is validated."""

    epochs: PositiveFloat
    min_steps: PositiveInt = 1  # so that a small sample is still trained on for long enough
    max_steps: PositiveInt | None = None
    examples: PositiveInt | None = None  # train on the first so many only
    batch_size: PositiveInt
    batch_tokens: PositiveInt | None = None  # a further cap: examples times the longest one
    micro_batches: PositiveInt = 1  # accumulate each batch's gradient over so many parts
    validations: PositiveInt = 1  # spread evenly over the run; the last is at its end
    keep: Literal["best", "last"] = "best"  # the weights of which validation


class Lambdas(Strict):
    """The weights of the duality penalty in the primal and in the dual model's loss."""

    xy: float
    yx: float
    over_squared_length: bool = False  # of x, as the paper has it for reviews
    dropout_in_gap: bool = True


class Optimizer(Strict):
    """How one model is updated."""

    name: Literal["adam", "muon", "sgd", "adadelta"] = "adam"
    rate: PositiveFloat
    embedding_rate: PositiveFloat = 1.0  # for embeddings, as a multiple of `rate`
    momentum: Fraction = 0.0  # SGD
    nesterov: bool = False
    betas: tuple[Fraction, Fraction] = (0.9, 0.98)  # Adam. The first is also Muon's momentum
    weight_decay: NonNegativeFloat = 0.0  # decoupled for Adam and Muon
    gradient_scale: PositiveFloat = 1.0  # before clipping; Adadelta needs gradients above its ε
    clip: PositiveFloat | None = None  # on the norm of the whole gradient
    average: Fraction | None = None  # validate and keep a moving average of the weights

    schedule: Literal["linear", "constant", "exponential", "milestones", "plateau"] = "linear"
    warmup: NonNegativeInt = 0  # steps over which the rate rises from zero
    warmup_rate: PositiveFloat | None = None  # hold this rate during warm-up instead
    factor: Fraction = 0.5  # multiplies the rate at each step, milestone or stall
    milestones: tuple[PositiveInt, ...] = ()
    patience: PositiveInt = 3  # validations without a new best that make a stall
    max_decays: NonNegativeInt | None = None
    freeze_embeddings: bool = False  # once lowering the rate has stopped helping

    @model_validator(mode="after")
    def check_combination(self) -> Self:
        """Refuses settings that would be ignored, or would stop learning at once."""
        if self.momentum and self.name != "sgd":
            raise ValueError("`momentum` needs `name: sgd`.")
        if self.nesterov and not self.momentum:
            raise ValueError("`nesterov` needs `momentum`.")
        if bool(self.milestones) != (self.schedule == "milestones"):
            raise ValueError("`milestones` and `schedule: milestones` go together.")
        if self.freeze_embeddings and self.schedule != "plateau":
            raise ValueError("`freeze_embeddings` needs `schedule: plateau`.")
        if self.schedule == "exponential" and self.factor < 0.9:
            raise ValueError("`exponential` applies `factor` at every step: set it to 0.9 or more.")
        return self
