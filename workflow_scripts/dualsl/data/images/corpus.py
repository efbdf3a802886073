"""Labelled images: CIFAR-10, Fashion-MNIST, a folder for each class, or generated shapes."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from dualsl.data.corpus import Preparation, Sampled, Source, SplitFiles, own_label
from dualsl.data.images import fashion_mnist
from dualsl.data.sides import Side

ARCHIVE = Source(
    Path("cifar10/cifar-10-binary.tar.gz"),
    "https://www.cs.toronto.edu/~kriz/cifar-10-binary.tar.gz",
    "c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd",
    repackaged=True,
)


class LabelledImages(Sampled):
    corpus: Literal["generated", "cifar10", "fashion_mnist", "files"]
    files: SplitFiles | None = None
    rest: Literal["unused"] = "unused"  # no model learns from images without labels
    size: Annotated[int, Field(ge=8, le=128, multiple_of=4)] = 32  # the most pixels a side
    held_out: Annotated[int, Field(ge=1, le=25_000)] = 5000  # training images kept for validation

    def label(self, local: Path | None) -> str:
        if self.files:
            return own_label(self.files.train)
        return "Fashion-MNIST" if self.corpus == "fashion_mnist" else "CIFAR-10"

    def sources(self, local: Path | None) -> dict[str, Source]:
        if self.files:
            return self.files.sources()
        if self.corpus == "fashion_mnist":
            return fashion_mnist.sources()
        shards = sorted((local / ARCHIVE.path.parent).glob("[!.]*.parquet")) if local else []
        return {shard.name: Source(shard) for shard in shards} or {"archive": ARCHIVE}

    def prepare(self, job: Preparation) -> None:
        from dualsl.data.images.prepare import prepare

        prepare(self, job)

    @staticmethod
    def read_examples(side: Side, paths: list[Path], columns: Any) -> list[tuple[Path, str]]:
        from dualsl.data.readers import folders, pictures

        return folders.list_splits({"test": paths[0]}, pictures.ENDINGS)["test"].examples

    @staticmethod
    def digest(side: Side, value: Any) -> int:
        from dualsl.data.groups import BLANK, digest_images

        if side.name == "y":
            return BLANK
        return int(digest_images([LabelledImages.encode(side, value)])[0])

    @staticmethod
    def encode(side: Side, value: Any) -> Any:
        from dualsl.data.images.encoding import encode_image
        from dualsl.data.labelled import classes_of

        return (
            encode_image(side, value) if side.name == "x" else classes_of(side).number(str(value))
        )
