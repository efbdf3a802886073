"""The settings that every experiment has. A task is a subclass, named `Settings`."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PlainSerializer,
    WrapValidator,
    model_validator,
)

from dualsl.arms import ARMS, EXTRAS, ROLES
from dualsl.data.corpus import Corpus, check_name
from dualsl.data.sides import SIDES_OF_ROLE, Direction, Kind, check_fit
from dualsl.errors import UserError, unknown
from dualsl.import_paths import ImportPath
from dualsl.metrics.lookup import find_metric
from dualsl.metrics.metric import load_metric
from dualsl.models.architecture import Architecture
from dualsl.strict import Listed, Strict, as_list
from dualsl.tasks.stages import Dsl, Stage, TwoOptimizers, merge
from dualsl.training.settings import Lambdas, Training

DEFAULT_SWEEP = [0.1, 1.0, 10.0]
METRIC_OF_KIND = {"text": "perplexity", "images": "bpd", "labels": "error", "numbers": "loss"}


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
Extras = Annotated[list[Annotated[str, AfterValidator(check_extra)]], Listed]
Seeds = Annotated[list[NonNegativeInt], Listed, Field(min_length=1)]
if TYPE_CHECKING:
    Role = str
else:
    Role = Literal["primal", "dual"]


class Experiment(Strict):
    # The task's recipe.
    sides: ClassVar[dict[str, Kind]] = {"x": "numbers", "y": "numbers"}
    architectures: ClassVar[dict[str, type[Architecture]]] = {}  # each stage's, unless it names one
    task_metrics: ClassVar[dict[str, list[str]]] = {}  # by role, before those that it inherits
    lambda_over_squared_length: ClassVar[bool] = False
    reranker: ClassVar[ImportPath] = ImportPath("dualsl.inference.labels:LabelReranker")
    paper_section: ClassVar[str | None] = None  # whose tables and figures it gets

    task: str
    data: Corpus
    marginal: Stage
    marginal_x: Stage
    marginal_y: Stage
    primal: Stage
    dual: Stage
    judge: Stage | None = None  # an independent classifier, which labels generated samples
    variants: dict[str, Stage] = {}  # primal models that share the marginals and the dual baseline
    dsl: Dsl
    cold_start: Training | None = None  # replaces dsl.training where a model starts untrained
    metrics: dict[Role, Annotated[list[str], Listed, Field(min_length=1)]] = {}
    evaluation: Strict = Strict()
    dual_inference: bool = True  # also measure the plain arms with it, which takes longer
    plus: TwoOptimizers | None = None
    seeds: Seeds = [1]
    grid: dict[str, Any] | None = None  # dotted keys of these settings → values to run them at
    sweep: Sweep | None = None  # "auto" for users' own files, else DEFAULT_SWEEP
    extras: Extras = []
    start: dict[Role, Path | None] = {}  # finished models, as the baselines
    unpaired_marginals: bool = True  # any unpaired text also trains the marginals

    @model_validator(mode="before")
    @classmethod
    def complete_stages(cls, given: Any) -> Any:
        """A variant or one side's marginal lists only where it differs; null removes a variant."""
        if not isinstance(given, dict):
            return given
        given = dict(given)
        for name, architecture in cls.architectures.items():
            if isinstance(stage := given.get(name), dict) and isinstance(stage.get("model"), dict):
                model = {"architecture": architecture.config_name()} | stage["model"]
                given[name] = stage | {"model": model}
        for side, kind in cls.sides.items():
            if (changes := given.get(f"marginal_{side}")) and kind == "labels":
                raise ValueError(f"marginal_{side}: labels have no model, only their frequencies.")
            given[f"marginal_{side}"] = merge(given.get("marginal"), changes or {})
        if isinstance(variants := given.get("variants"), dict):
            kept = {name: changes for name, changes in variants.items() if changes is not None}
            given["variants"] = {name: merge(given.get("primal"), kept[name]) for name in kept}
        return given

    @model_validator(mode="after")
    def check_parts_fit(self) -> Self:
        files = getattr(self.data, "files", None)
        if (self.data.corpus == "files") != bool(getattr(files, "train", None)):
            raise ValueError("data: set `corpus: files` and `files.train` together.")
        if ("judge" in self.architectures) != bool(self.judge):
            raise ValueError(f"this task {'takes no' if self.judge else 'needs a'} `judge`.")
        if self.dsl.marginal == "mixture" and self.sides["y"] != "labels":
            raise ValueError("dsl.marginal: a mixture is a sum over labels, so y must be labels.")
        stages = [(role, getattr(self, role)) for role in (*ROLES, "judge", *self.marginal_roles)]
        for role, stage in [*stages, *(("primal", variant) for variant in self.variants.values())]:
            if stage:
                name = f"{role}: {stage.model.config_name()}"
                check_fit(name, stage.model.fits, self.direction(role))
        for name in self.variants:
            check_name(name)
        for role in ROLES:
            try:
                metrics = list(map(load_metric, self.metrics_of(role)))
            except UserError as error:
                raise ValueError(f"metrics: {error}") from None
            for metric in metrics:
                check_fit(f"metrics.{role}: {metric.name}", metric.fits, self.direction(role))
            if metrics[0].higher_is_better is None:
                raise ValueError(f"metrics.{role}: {metrics[0].name} cannot choose between models.")
            if len({metric.name for metric in metrics}) < len(metrics):
                raise ValueError(f"metrics.{role}: two metrics have one name.")
        return self

    @property
    def marginal_roles(self) -> list[str]:
        return [f"marginal_{side}" for side, kind in self.sides.items() if kind != "labels"]

    @cached_property
    def lambdas(self) -> Lambdas:
        return Lambdas(
            xy=self.dsl.lambda_xy,
            yx=self.dsl.lambda_yx,
            over_squared_length=self.lambda_over_squared_length,
            dropout_in_gap=self.dsl.dropout_in_gap,
        )

    def direction(self, role: str) -> Direction:
        given, target = SIDES_OF_ROLE[role]
        return self.sides[given] if given else None, self.sides[target]

    def metrics_of(self, role: str) -> list[ImportPath]:
        """The config's, then the task's. The first is the headline, which makes every choice."""
        asked = map(find_metric, self.metrics.get(role, []))
        return list(dict.fromkeys([*asked, *self.usual_metrics(role)]))

    @classmethod
    def usual_metrics(cls, role: str) -> list[ImportPath]:
        recipes = (getattr(task, "task_metrics", {}) for task in cls.__mro__)
        names = [name for recipe in recipes for name in recipe.get(role, [])]
        names.append(METRIC_OF_KIND[cls.sides[SIDES_OF_ROLE[role][1]]])
        return list(map(find_metric, names))

    def can_run(self, extra: str) -> bool:
        if extra == "true_marginals":
            return self.data.knows_truth()
        arms = (arm for arm in ARMS.values() if arm.extra == extra)
        keys = {key for arm in arms for key in (arm.section, arm.untrained and "cold_start") if key}
        return all(getattr(self, key, None) is not None for key in keys)

    def scales(self, given: list[float] | None) -> list[float] | None:
        """The sweep, or None if it is to be found from the baselines."""
        sweep = given or self.sweep or ("auto" if self.data.corpus == "files" else DEFAULT_SWEEP)
        return None if isinstance(sweep, str) else sweep
