"""Settings of a sentiment experiment."""

import math
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, PositiveFloat, PositiveInt

from dualsl.text.settings import LanguageModel, VocabularySize
from dualsl.training.settings import Fraction, Strict, Training
from dualsl.workflow.experiment import (
    ColumnNames,
    Corpus,
    Experiment,
    Joint,
    Source,
    SplitFiles,
    Stage,
)

ARCHIVE = Source(
    Path("imdb/aclImdb_v1.tar.gz"),
    "https://ai.stanford.edu/~amaas/data/sentiment/aclImdb_v1.tar.gz",
    "c40f74a18d3b61f90feba1e17730e0d38e8b97c05fde7008942e91923d1658fe",
    repackaged=True,
)
GENERATED_WORDS = 22  # with the marks
EXTRACTED = ("imdb/aclImdb", "aclImdb", "imdb")  # where a folder of local copies may hold it


class Files(SplitFiles):
    unpaired: Path | None = None  # text without labels, one a line


class Data(Corpus):
    corpus: Literal["generated", "imdb", "files"]
    files: Files | None = None
    columns: ColumnNames = None
    held_out: Annotated[int, Field(ge=1, le=12_500)] = 3750  # examples of a split without a file
    min_count: PositiveInt = 1  # rarer words are UNK
    vocabulary: VocabularySize
    max_length: Annotated[int, Field(ge=4)] | None = None  # tokens kept of each review


class Classifier(Strict):
    embedding: PositiveInt
    hidden: PositiveInt
    pooling: Literal["last", "mean", "max"] = "last"
    embedding_dropout: Fraction = 0.0
    state_dropout: Fraction = 0.0


class Contrast(Joint):
    contrast: PositiveFloat = 0.5  # the weight of the generator's loss as a classifier
    sharpness: PositiveFloat = 2.0  # times its log-odds, over the root of the text's length
    control_steps: Annotated[float, Field(ge=1)] = 1.7  # for each of `plus`, to fill the same time

    def objective(self, options: dict[str, Any]) -> dict[str, Any]:
        weights = {"contrast": self.contrast, "sharpness": self.sharpness}
        return options | weights if options["partner"] else options

    def training_for(self, options: dict[str, Any]) -> Training:
        if options["partner"]:
            return self.training
        own, factor = self.training, self.control_steps
        counts = {"max_steps": own.max_steps, "validations": own.validations}
        scaled = {name: math.ceil(factor * count) for name, count in counts.items() if count}
        return own.model_copy(update=scaled | {"epochs": factor * own.epochs})


class Evaluation(Strict):
    samples: Annotated[int, Field(ge=1, le=2000)] = 500  # reviews written for each label
    length: Annotated[int, Field(ge=1, le=2000)] = 100  # their most tokens
    temperature: PositiveFloat = 0.7


class Settings(Experiment):
    learned_marginals = "x"
    headline = {"primal": "error", "dual": "perplexity"}

    data: Data
    marginal: Stage[LanguageModel]
    primal: Stage[Classifier]
    dual: Stage[LanguageModel]
    judge: Stage[Classifier]
    variants: dict[str, Stage[Classifier]] = {}
    plus: Contrast | None = None
    evaluation: Evaluation = Evaluation()

    def knows_truth(self) -> bool:
        data = self.data
        return not data.max_length and data.min_count == 1 and data.vocabulary >= GENERATED_WORDS

    def label(self, local: Path | None) -> str:
        limit = self.data.max_length
        name, texts = (self.data.files.label(), "texts") if self.data.files else ("IMDB", "reviews")
        return f"{name}, {texts} cut to {limit} tokens" if limit else name

    def sources(self, local: Path | None) -> dict[str, Source]:
        if self.data.files:
            return self.data.files.sources()
        if local and not (local / ARCHIVE.path).exists():
            for folder in (local / name for name in EXTRACTED):
                if (folder / "train").is_dir() or (folder / "test").is_dir():
                    return {"imdb": Source(folder)}
        return {"imdb": ARCHIVE}
