"""Settings of a translation experiment."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, PositiveInt, model_validator

from dualsl.tasks.translation import multi30k
from dualsl.text.settings import LanguageModel, VocabularySize
from dualsl.training.settings import Fraction, Strict
from dualsl.workflow.experiment import Corpus, Experiment, Source, Stage

Beam = Annotated[int, Field(ge=1, le=200)]


class Files(Strict):
    """Each split's two files, in the order of `languages`."""

    train: tuple[Path, Path]
    valid: tuple[Path, Path]
    test: tuple[Path, Path]


class Data(Corpus):
    corpus: Literal["generated", "multi30k", "files"]
    languages: tuple[str, str]
    vocabulary: VocabularySize
    max_length: Annotated[int, Field(ge=1, le=1000)] = (
        50  # tokens; longer training pairs are dropped
    )
    files: Files | None = None

    @model_validator(mode="after")
    def check_corpus(self) -> Self:
        if (self.corpus == "files") != (self.files is not None):
            raise ValueError("set `corpus: files` and `files` together.")
        if self.corpus == "multi30k" and not set(self.languages) <= set(multi30k.LANGUAGES):
            raise ValueError(f"Multi30k's languages are {', '.join(multi30k.LANGUAGES)}.")
        return self


class RNNSearch(Strict):
    embedding: PositiveInt
    hidden: PositiveInt
    attention: PositiveInt | None = None  # twice `hidden` unless set
    dropout: Fraction = 0.0
    tied: bool = False  # the softmax shares the target embedding's matrix
    valid_beam: Beam = 1  # for the BLEU that is measured during training


class Evaluation(Strict):
    beam: Beam = 12


class Settings(Experiment):
    learned_marginals = "xy"
    headline = {"primal": "bleu", "dual": "bleu"}

    data: Data
    marginal: Stage[LanguageModel]
    primal: Stage[RNNSearch]
    dual: Stage[RNNSearch]
    judge: None = None
    variants: dict[str, Stage[RNNSearch]] = {}
    evaluation: Evaluation = Evaluation()

    def label(self) -> str:
        if self.data.files:
            return f"own data ({self.data.files.train[0].name})"
        return "Multi30k (test set: test_2016_flickr)"

    def sources(self, local: Path | None) -> dict[str, Source]:
        return {
            f"{split}.{side}": Source(getattr(self.data.files, split)[column])
            if self.data.files
            else multi30k.source(split, self.data.languages[column])
            for split in Files.model_fields
            for column, side in enumerate("xy")
        }
