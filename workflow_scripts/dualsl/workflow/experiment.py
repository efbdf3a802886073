"""The settings that every experiment has. A task's `settings.Settings` adds its own."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar, Generic, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeFloat,
    PlainSerializer,
    PositiveFloat,
    PositiveInt,
    WrapValidator,
    model_validator,
)

from dualsl.arms import ARMS, EXTRAS, ROLES
from dualsl.errors import unknown
from dualsl.files import OWN_DATA
from dualsl.training.settings import Optimizer, Strict, Training

DEFAULT_SWEEP = [0.1, 1.0, 10.0]

ModelSettings = TypeVar("ModelSettings", bound=Strict)


def as_list(value: Any) -> Any:
    """Lets `seeds=1` and `seeds=1,2` stand for lists."""
    if isinstance(value, str):
        return value.replace(",", " ").split()
    return value if isinstance(value, list | tuple) else [value]


def check_sweep(sweep: list[float]) -> list[float]:
    if not any(sweep):
        raise ValueError("give at least one multiple of λ above 0, such as [1].")
    return sweep


def scales_or_auto(value: Any, check_scales: Callable) -> Any:
    return "auto" if str(as_list(value)).lower() == "['auto']" else check_scales(as_list(value))


def check_extra(extra: str) -> str:
    if extra not in EXTRAS:
        raise ValueError(unknown("extra", extra, EXTRAS))
    return extra


Sweep = Annotated[  # or "auto"
    list[NonNegativeFloat],
    AfterValidator(check_sweep),
    WrapValidator(scales_or_auto),
    PlainSerializer(lambda sweep: sweep),
]
Extras = Annotated[list[Annotated[str, AfterValidator(check_extra)]], BeforeValidator(as_list)]
ColumnNames = (
    Annotated[list[Annotated[str, BeforeValidator(str)]], Field(min_length=2, max_length=2)] | None
)


def check_name(name: str) -> str:
    """Of an experiment, a variant or a test set, which become file names."""
    if not re.fullmatch(r"[A-Za-z0-9][\w-]*", name):
        raise ValueError(f"the name '{name}' may hold only letters, digits, - and _.")
    return name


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
    member: str = ""  # the file inside the archive
    optional: bool = False  # if it cannot be downloaded, an empty file stands for it


class Generated(Strict):
    """How many examples to draw, where the corpus is generated."""

    train: PositiveInt = 2000
    valid: PositiveInt = 200
    test: PositiveInt = 200


class SplitFiles(Strict):
    """A user's own data. A split that has no path is held out of the training data."""

    train: Path
    valid: Path | None = None
    test: Path | None = None

    def label(self) -> str:
        return own_label(self.train)

    def sources(self) -> dict[str, Source]:
        return {name: Source(path) for name, path in self if path}


def own_label(train: Path) -> str:
    return f"{OWN_DATA} ({train.name})"


class Corpus(Strict):
    """What every task's `data` has. A generated corpus needs no `label` or `sources`."""

    corpus: str
    generated: Generated = Generated()

    @model_validator(mode="after")
    def check_files(self) -> Self:
        if (self.corpus == "files") != bool(getattr(getattr(self, "files", None), "train", None)):
            raise ValueError("set `corpus: files` and `files.train` together.")
        return self


class Stage(Strict, Generic[ModelSettings]):
    """A model that is trained on its own."""

    model: ModelSettings
    training: Training
    optimizer: Optimizer


class Section(Strict):
    """The settings with which some arms train both models further."""

    needs_marginals: ClassVar[bool] = False  # the models themselves, not just their scores
    reads_unpaired: ClassVar[bool] = False

    training: Training

    def optimizer_key(self, role: str) -> str:
        return f"{role}_optimizer"

    def training_for(self, options: dict[str, Any]) -> Training:
        """`options` are the arm's."""
        return self.training

    def objective(self, options: dict[str, Any]) -> dict[str, Any]:
        """What the `build_objective` of the arm's module gets."""
        shared = {"training", *map(self.optimizer_key, ROLES), *self.inference()}
        return self.model_dump(mode="json", exclude=shared) | options

    def inference(self) -> dict[str, Any]:
        """Changes to `evaluation` for these arms' inference."""
        return {}


class Joint(Section):
    primal_optimizer: Optimizer
    dual_optimizer: Optimizer


class Dsl(Joint):
    """The control has the same settings, with λ = 0."""

    lambda_xy: PositiveFloat
    lambda_yx: PositiveFloat
    test_curve: bool = False  # also measure the test set at each validation, for Figure 1b


class Further(Section):
    """Another method than DSL, with one optimiser's settings for both models."""

    optimizer: Optimizer

    def optimizer_key(self, role: str) -> str:
        return "optimizer"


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
    cold_start: Training | None = None  # replaces dsl.training where a model starts untrained
    evaluation: Strict = Strict()
    plus: Joint | None = None
    sweep: Sweep | None = None  # "auto" for users' own files, else DEFAULT_SWEEP
    extras: Extras = []
    start: dict[Literal["primal", "dual"], Path | None] = {}  # finished models, as the baselines
    unpaired_marginals: bool = True  # any unpaired text also trains the marginals

    @model_validator(mode="before")
    @classmethod
    def complete_variants(cls, given: Any) -> Any:
        """A variant lists only where it differs from `primal`; null removes it."""
        if not isinstance(given, dict) or not isinstance(given.get("variants"), dict):
            return given
        variants = {name: own for name, own in given["variants"].items() if own is not None}
        whole = {name: merge(given.get("primal"), own) for name, own in variants.items()}
        return given | {"variants": whole}

    def can_run(self, extra: str) -> bool:
        if extra == "true_marginals":
            return self.data.corpus == "generated" and self.knows_truth()
        arms = (arm for arm in ARMS.values() if arm.extra == extra)
        keys = {key for arm in arms for key in (arm.section, arm.untrained and "cold_start") if key}
        return all(getattr(self, key, None) is not None for key in keys)

    def knows_truth(self) -> bool:
        """Whether the task's module `truth` can score the generated data as it is prepared."""
        return False

    def scales(self, given: list[float] | None) -> list[float] | None:
        """The sweep, or None if it is to be found from the baselines."""
        sweep = given or self.sweep or ("auto" if self.data.corpus == "files" else DEFAULT_SWEEP)
        return None if isinstance(sweep, str) else sweep

    def label(self, local: Path | None) -> str:
        """What the data is called wherever its figures appear."""
        return self.data.corpus

    def sources(self, local: Path | None) -> dict[str, Source]:
        """The raw data, by the names that the task's `prepare` expects."""
        return {}
