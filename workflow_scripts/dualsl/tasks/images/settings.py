"""Settings of an image experiment."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt, PositiveInt, field_validator

from dualsl.training.settings import Fraction, Strict
from dualsl.workflow.experiment import Corpus, Experiment, Source, SplitFiles, Stage

ARCHIVE = Source(
    Path("cifar10/cifar-10-binary.tar.gz"),
    "https://www.cs.toronto.edu/~kriz/cifar-10-binary.tar.gz",
    "c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd",
    repackaged=True,
)


class Data(Corpus):
    corpus: Literal["generated", "cifar10", "files"]
    files: SplitFiles | None = None
    size: Annotated[int, Field(ge=8, le=128, multiple_of=4)] = 32  # the most pixels a side
    held_out: Annotated[int, Field(ge=1, le=25_000)] = 5000  # training images kept for validation


class ResNet(Strict):
    depth: int
    width: PositiveInt = 16
    padding: NonNegativeInt = 4  # pixels around the image, from which random crops are taken
    flip: bool = True  # mirror half of the training images

    @field_validator("depth")
    @classmethod
    def check_depth(cls, depth: int) -> int:
        if depth < 8 or depth % 6 != 2:
            raise ValueError(f"must be 6n + 2, such as 8, 14, 20, 32 or 110, not {depth}.")
        return depth


class PixelCNN(Strict):
    blocks: PositiveInt
    filters: PositiveInt
    mixtures: PositiveInt = 10
    dropout: Fraction = 0.5


class Evaluation(Strict):
    samples: Annotated[int, Field(ge=1, le=1000)] = 100  # images drawn for each class


class Settings(Experiment):
    learned_marginals = "x"
    headline = {"primal": "error", "dual": "bpd"}

    data: Data
    marginal: Stage[PixelCNN]
    primal: Stage[ResNet]
    dual: Stage[PixelCNN]
    judge: Stage[ResNet]
    variants: dict[str, Stage[ResNet]] = {}
    plus: None = None
    evaluation: Evaluation = Evaluation()

    def label(self, local: Path | None) -> str:
        return self.data.files.label() if self.data.files else "CIFAR-10"

    def sources(self, local: Path | None) -> dict[str, Source]:
        if self.data.files:
            return self.data.files.sources()
        shards = sorted((local / ARCHIVE.path.parent).glob("[!.]*.parquet")) if local else []
        return {shard.name: Source(shard) for shard in shards} or {"archive": ARCHIVE}
