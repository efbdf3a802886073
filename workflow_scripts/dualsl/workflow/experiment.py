"""The settings that every experiment has. A task's `settings.Settings` adds its own."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar, Generic, Literal, TypeVar

from pydantic import BeforeValidator, PositiveFloat, PositiveInt, model_validator

from dualsl.training.settings import Optimizer, Strict, Training

ModelSettings = TypeVar("ModelSettings", bound=Strict)


def as_list(value: Any) -> Any:
    """Lets `seeds=1` and `seeds=1,2` stand for lists."""
    if isinstance(value, str):
        return value.replace(",", " ").split()
    return value if isinstance(value, list | tuple) else [value]


Extras = Annotated[list[Literal["cold_start"]], BeforeValidator(as_list)]


def merge(base: Any, override: Any) -> Any:
    """Mappings merge key by key; anything else is replaced."""
    if isinstance(base, dict) and isinstance(override, dict):
        return base | {key: merge(base.get(key), value) for key, value in override.items()}
    return override


@dataclass(frozen=True)
class Source:
    """A raw file or folder. With a `url`, `path` is relative to the folder of local copies."""

    path: Path
    url: str | None = None
    sha256: str | None = None
    repackaged: bool = False  # a local copy may differ in its bytes, since its reader checks it


class Generated(Strict):
    """How many examples to draw, where the corpus is generated."""

    train: PositiveInt = 2000
    valid: PositiveInt = 200
    test: PositiveInt = 200


class Corpus(Strict):
    """What every task's `data` has. A generated corpus needs no `label` or `sources`."""

    corpus: str
    generated: Generated = Generated()


class Stage(Strict, Generic[ModelSettings]):
    """A model that is trained on its own."""

    model: ModelSettings
    training: Training
    optimizer: Optimizer


class Dsl(Strict):
    """Joint training. The control has the same settings, with λ = 0."""

    lambda_xy: PositiveFloat
    lambda_yx: PositiveFloat
    training: Training
    primal_optimizer: Optimizer
    dual_optimizer: Optimizer
    test_curve: bool = False  # also measure the test set at each validation, for Figure 1b


class Experiment(Strict):
    learned_marginals: ClassVar[str]  # the sides with a marginal model; the others are labels
    headline: ClassVar[dict[str, str]]  # the metric by which each model is judged

    task: str
    data: Corpus
    marginal: Stage
    primal: Stage
    dual: Stage
    judge: Stage | None = None  # an independent classifier, which labels generated samples
    variants: dict[str, Stage] = {}  # primal models that share the marginals and the dual baseline
    dsl: Dsl
    cold_start: Training  # replaces dsl.training where a model starts untrained
    evaluation: Strict
    extras: Extras = []

    @model_validator(mode="before")
    @classmethod
    def complete_variants(cls, given: Any) -> Any:
        """A variant lists only where it differs from `primal`; null removes it."""
        if not isinstance(given, dict) or not isinstance(given.get("variants"), dict):
            return given
        variants = {name: own for name, own in given["variants"].items() if own is not None}
        whole = {name: merge(given.get("primal"), own) for name, own in variants.items()}
        return given | {"variants": whole}

    def label(self) -> str:
        """What the data is called wherever its figures appear."""
        raise NotImplementedError

    def sources(self, local: Path | None) -> dict[str, Source]:
        """The raw data, by the names that the task's `prepare` expects."""
        raise NotImplementedError
