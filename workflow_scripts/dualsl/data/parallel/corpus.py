"""Parallel text: a public corpus, users' files, or generated pairs."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, PositiveInt, model_validator

from dualsl.data.corpus import ColumnNames, Preparation, Sampled, Source, VocabularySize, check_name
from dualsl.data.parallel import sources
from dualsl.data.sides import Side
from dualsl.strict import Strict

GENERATED_WORDS = 20  # with the full stop and the special tokens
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


ReferenceFiles = Annotated[list[Path], Field(min_length=1)]
SplitPaths = Annotated[
    list[ReferenceFiles], BeforeValidator(nested), Field(min_length=1, max_length=2)
]


class Files(Strict):
    """Each split is one table, or two files in the order of `languages`."""

    train: SplitPaths | None = None
    valid: SplitPaths | None = None
    test: SplitPaths | None = None
    further_tests: dict[Annotated[str, AfterValidator(check_test_name)], SplitPaths] = {}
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


class ParallelText(Sampled):
    keeps_indentation = True
    verbatim: ClassVar[bool] = False  # its sides are any texts, to be given back exactly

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
    # Held-out rows that share a source are one example. By default, except in the paper's corpora.
    group_rows: bool | None = None

    @model_validator(mode="after")
    def check_corpus(self) -> Self:
        if self.corpus == "generated" and self.files:
            raise ValueError("a generated corpus takes no `files`.")
        pairs = sources.LANGUAGE_PAIRS.get(self.corpus)
        if pairs and self.languages not in pairs:
            raise ValueError(f"{self.corpus} has {', '.join(map('-'.join, pairs))}.")
        return self

    def has_unpaired(self) -> bool:
        given = bool(self.files and any(self.files.unpaired or ()))
        return given or self.news_crawl or super().has_unpaired()

    def knows_truth(self) -> bool:
        return (
            self.corpus == "generated"
            and self.units == "words"
            and self.vocabulary >= GENERATED_WORDS
        )

    def label(self, local: Path | None) -> str:
        label = sources.label(self.corpus, self.languages, self.own_splits, local)
        return label + ", lower-cased" * self.lowercase

    @property
    def own_splits(self) -> dict[str, list[list[Path]]]:
        return self.files.splits() if self.files else {}

    def public_layout(self, local: Path | None) -> dict[str, list[dict[str, list[Source]]]]:
        words = self.units == "words" and not self.lowercase
        return sources.layout(self.corpus, self.languages, local, words, self.news_crawl)

    def sources(self, local: Path | None) -> dict[str, Source]:
        files, layout = self.files or Files(), self.public_layout(local)
        for name, sides in files.splits().items():
            names = ["x", "y"] if sides[1:] else ["xy"]
            layout[name] = [
                {side: list(map(Source, paths)) for side, paths in zip(names, sides, strict=True)}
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

    def part_of(self, split: str, rows: Iterable[tuple[str, ...]]) -> Iterable[tuple[str, ...]]:
        """The rows of the split's files that belong to it."""
        return rows

    def prepare(self, job: Preparation) -> None:
        from dualsl.data.parallel.prepare import prepare

        prepare(self, job)

    @staticmethod
    def read_examples(side: Side, paths: list[Path], columns: Any) -> list[tuple[str, str]]:
        from dualsl.data.parallel.pairs import PairReader

        languages = tuple(side.facts["languages"].values())
        corpus = ParallelText(corpus="files", languages=languages, vocabulary=4, columns=columns)
        sides = ["x", "y"] if paths[1:] else ["xy"]
        files = {f"test.0.{name}.0": path for name, path in zip(sides, paths, strict=True)}
        return [(xs[0], ys[0]) for xs, ys in PairReader(corpus, files).rows("test")]

    @staticmethod
    def encode(side: Side, value: str) -> list[int]:
        from dualsl.data.text.language import encode_line

        return encode_line(side, value)

    @staticmethod
    def digest(side: Side, value: str) -> int:
        from dualsl.data.groups import digest_text

        return digest_text(value)

    @staticmethod
    def true_log_probs(data: Any, split: Any) -> Any:
        from dualsl.data.parallel.truth import true_log_probs

        return true_log_probs(data, split)
