"""What each step is told. The planner makes these, a spec stores them, and the job reads them."""

from typing import Annotated, Any

from pydantic import AfterValidator

from dualsl.arms import Decoder
from dualsl.import_paths import ImportPath
from dualsl.models.architecture import AnyArchitecture
from dualsl.strict import Strict
from dualsl.training.settings import Lambdas, Optimizer, Speedups, Training

# The job depends on the code that such a field names, as it does on its architectures' code.
CodePath = Annotated[Any, AfterValidator(ImportPath)]
Models = dict[str, AnyArchitecture]  # by role


class PretrainedRole(Strict):
    name: str
    model: AnyArchitecture
    trains: bool


class Prepare(Strict):
    corpus_class: CodePath
    data: dict[str, Any]  # its settings, without the files' names
    digests: dict[str, str | None]
    formats: dict[str, str]
    pretrained: list[PretrainedRole]
    fetcher: CodePath | None  # the module that fetches those, on which other data must not depend


class Adopt(Strict):
    role: str
    digests: dict[str, str]


class LearnerSettings(Strict):
    model: AnyArchitecture
    optimizer: Optimizer | None
    metric: CodePath


class Train(Strict):
    learners: dict[str, LearnerSettings]
    training: Training | None
    seed: int
    speedups: Speedups
    watched: tuple[str, ...] = ()  # splits that are measured from step 0, for curves


class Marginal(Train):
    with_unpaired: bool


class Dual(Train):
    objective: CodePath
    options: dict[str, Any]
    marginals: Models  # those that the objective runs
    lambdas: Lambdas | None
    lambda_scale: float  # or, in an automatic sweep, its place there


class Score(Strict):
    marginals: Models
    mixture: AnyArchitecture | None  # the generator whose mixture over labels stands for P(x)
    metrics: dict[str, CodePath]  # of held-out splits; without any, it scores the training pairs
    held_out: bool
    examples: int | None
    true_log_probs: CodePath | None


class Sweep(Strict):
    models: Models
    lambdas: Lambdas


class EvaluatedRun(Strict):
    models: Models
    decoder: Decoder
    reranks: bool
    reranked_beam: int | None
    seed: int


class Evaluate(Strict):
    runs: dict[str, EvaluatedRun]
    metrics: dict[str, list[CodePath]]
    evaluation: dict[str, Any]
    lambdas: Lambdas
    reranker: CodePath
    encode: CodePath | None  # for the judge, which reads samples as any new input is read


class CollectedRun(Strict):
    name: str
    variant: str
    arm: str
    lambda_scale: float
    seed: int
    models: dict[str, dict[str, Any]]  # the architectures' settings, for model.json
    pretrained: list[str]  # the places of those models' files in the prepared data
    # The jobs that hold its results.
    trained: dict[str, str]
    evaluation: str
    sweep: str | None


class CollectedExperiment(Strict):
    name: str
    cell_of: str  # the experiment, whose own name this is unless it has a grid
    cell: dict[str, str]  # its value on each axis
    task: str
    paper_section: str | None
    metrics: dict[str, list[CodePath]]  # those that get a gain, the headline first
    titles: dict[str, str]
    label: str
    starts: dict[str, str]
    lambda_xy: float
    lambda_yx: float
    evaluation: dict[str, Any]
    epochs: dict[str, float | None]
    runs: list[CollectedRun]
    # The jobs that all runs share.
    data: str
    scores: str
    marginals: dict[str, str]


class Collect(Strict):
    preset: str
    experiments: list[CollectedExperiment]
