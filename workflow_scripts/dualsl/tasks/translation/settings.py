"""Settings of a translation experiment."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from dualsl.data.parallel import sources
from dualsl.text.settings import Cutoffs, LanguageModel, VocabularySize
from dualsl.training.settings import Fraction, Strict
from dualsl.workflow.experiment import (
    ColumnNames,
    Corpus,
    Experiment,
    Further,
    Joint,
    Source,
    Stage,
    check_name,
)

Beam = Annotated[int, Field(ge=1, le=200)]
GENERATED_WORDS = 20  # with the full stop and the marks
RESERVED = (
    "train",
    "valid",
    "test",
    "samples",
    "selection",
    "unpaired",
    "vocabulary",
    "evaluation",
)


def nested(value: Any) -> Any:
    """A table, two files, or for either of those a list of references → a list of lists."""
    sides = value if isinstance(value, list | tuple) else [value]
    return [side if isinstance(side, list | tuple) else [side] for side in sides]


def check_test_name(name: str) -> str:
    if name in RESERVED:
        raise ValueError(f"'{name}' is taken. Give this test set another name.")
    return check_name(name)


References = Annotated[list[Path], Field(min_length=1)]
Split = Annotated[list[References], BeforeValidator(nested), Field(min_length=1, max_length=2)]


class Files(Strict):
    """Each split is one table, or two files in the order of `languages`."""

    train: Split | None = None
    valid: Split | None = None
    test: Split | None = None
    further_tests: dict[Annotated[str, AfterValidator(check_test_name)], Split] = {}
    unpaired: tuple[Path | None, Path | None] | None = None

    def splits(self) -> dict[str, list[list[Path]]]:
        named = {"train": self.train, "valid": self.valid, "test": self.test} | self.further_tests
        return {name: sides for name, sides in named.items() if sides}

    @model_validator(mode="after")
    def check_references(self) -> Self:
        for name, sides in self.splits().items():
            if (name == "train" or len(sides) == 1) and any(paths[1:] for paths in sides):
                raise ValueError(f"{name}: only one file can stand here, not a list of references.")
        return self


class Data(Corpus):
    corpus: Literal["generated", "multi30k", "tatoeba", "wmt", "wmt_sample", "files"]
    languages: tuple[str, str]
    units: Literal["words", "subwords"] = "words"
    vocabulary: VocabularySize
    lowercase: bool = False
    ignore_case: list[str] = []  # the languages whose BLEU does
    max_length: Annotated[int, Field(ge=1, le=1000)] = 50  # tokens of a training sentence
    max_pairs: PositiveInt | None = None
    held_out: Annotated[int, Field(ge=1, le=50_000)] = 1000  # pairs of a split that has no file
    news_crawl: bool = False  # WMT's unpaired text
    files: Files | None = None
    columns: ColumnNames = None

    @model_validator(mode="after")
    def check_corpus(self) -> Self:
        if self.corpus == "generated" and self.files:
            raise ValueError("a generated corpus takes no `files`.")
        pairs = sources.LANGUAGE_PAIRS.get(self.corpus)
        if pairs and self.languages not in pairs:
            raise ValueError(f"{self.corpus} has {', '.join(map('-'.join, pairs))}.")
        return self


class Network(Strict):
    architecture: Literal["rnnsearch", "transformer"] = "rnnsearch"
    embedding: PositiveInt
    hidden: PositiveInt  # of the GRUs, or of the Transformer's feed-forward blocks
    attention: PositiveInt | None = None  # RNNSearch: twice `hidden` unless set
    layers: PositiveInt | None = None  # Transformer: of the encoder, and of the decoder
    heads: PositiveInt | None = None
    dropout: Fraction = 0.0
    label_smoothing: Fraction = 0.0
    tied: bool = False  # the softmax shares the target embedding's matrix
    cutoffs: Cutoffs = ()
    valid_beam: Beam = 1  # for the BLEU that is measured during training

    @model_validator(mode="after")
    def check_architecture(self) -> Self:
        if self.architecture == "rnnsearch":
            if self.layers or self.heads:
                raise ValueError("`layers` and `heads` need `architecture: transformer`.")
        elif self.attention or not (self.layers and self.heads):
            raise ValueError("a Transformer needs `layers`, `heads` and `attention: null`.")
        elif self.embedding % (2 * self.heads):
            raise ValueError("`embedding` must be a multiple of twice `heads`.")
        return self


class MinimumRisk(Further):
    samples: Annotated[int, Field(ge=1, le=1000)] = 100
    sharpness: PositiveFloat = 0.005


class Unpaired(Further):
    needs_marginals = reads_unpaired = True

    beam: Annotated[int, Field(ge=2, le=20)] = 2
    fluency: Fraction = 0.005  # the language model's share of the reward
    policy_weight: NonNegativeFloat = 0.01  # of the first model's update, against the second's


class Reranked(Joint):
    noise: Fraction = 0.1  # the share of source words that training replaces
    beam: Beam = 12

    def objective(self, options: dict[str, Any]) -> dict[str, Any]:
        """Training never asks the partner, so one run serves `plus` and its control."""
        return {"noise": self.noise}

    def inference(self) -> dict[str, Any]:
        return {"beam": self.beam}


class Evaluation(Strict):
    beam: Beam = 12


class Settings(Experiment):
    learned_marginals = "xy"
    headline = {"primal": "bleu", "dual": "bleu"}

    data: Data
    marginal: Stage[LanguageModel]
    primal: Stage[Network]
    dual: Stage[Network]
    judge: None = None
    variants: dict[str, Stage[Network]] = {}
    mrt: MinimumRisk | None = None
    unpaired: Unpaired | None = None
    plus: Reranked | None = None
    evaluation: Evaluation = Evaluation()

    def knows_truth(self) -> bool:
        return self.data.units == "words" and self.data.vocabulary >= GENERATED_WORDS

    def label(self, local: Path | None) -> str:
        files = self.data.files.splits() if self.data.files else {}
        label = sources.label(self.data.corpus, self.data.languages, files, local)
        return label + ", lower-cased" * self.data.lowercase

    def sources(self, local: Path | None) -> dict[str, Source]:
        data, files = self.data, self.data.files or Files()
        words = data.units == "words" and not data.lowercase
        layout = sources.layout(data.corpus, data.languages, local, words, data.news_crawl)
        for name, sides in files.splits().items():
            names = ["x", "y"] if sides[1:] else ["xy"]
            layout[name] = [
                {side: list(map(Source, own)) for side, own in zip(names, sides, strict=True)}
            ]
        if files.unpaired:
            given = zip("xy", files.unpaired, strict=True)
            layout["unpaired"] = [{side: [Source(path)] for side, path in given if path}]
        return {
            f"{split}.{number}.{side}.{reference}": source
            for split, parts in layout.items()
            for number, part in enumerate(parts)
            for side, references in part.items()
            for reference, source in enumerate(references)
        }
