"""Labelled text: IMDB, users' files, or generated reviews."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, PositiveInt

from dualsl.data.corpus import (
    ColumnNames,
    Preparation,
    Sampled,
    Source,
    SplitFiles,
    VocabularySize,
    own_label,
)
from dualsl.data.sides import Side

ARCHIVE = Source(
    Path("imdb/aclImdb_v1.tar.gz"),
    "https://ai.stanford.edu/~amaas/data/sentiment/aclImdb_v1.tar.gz",
    "c40f74a18d3b61f90feba1e17730e0d38e8b97c05fde7008942e91923d1658fe",
    repackaged=True,
)
GENERATED_WORDS = 22  # with the special tokens
EXTRACTED = ("imdb/aclImdb", "aclImdb", "imdb")  # where a folder of local copies may hold it


class Files(SplitFiles):
    unpaired: Path | None = None  # text without labels, one a line


class LabelledText(Sampled):
    corpus: Literal["generated", "imdb", "files"]
    files: Files | None = None
    columns: ColumnNames = None
    held_out: Annotated[int, Field(ge=1, le=12_500)] = 3750  # examples of a split without a file
    min_count: PositiveInt = 1  # rarer words are UNK
    vocabulary: VocabularySize
    max_length: Annotated[int, Field(ge=4)] | None = None  # tokens kept of each review

    def has_unpaired(self) -> bool:
        return bool(self.files and self.files.unpaired) or super().has_unpaired()

    def knows_truth(self) -> bool:
        whole = not self.max_length and self.min_count == 1 and self.vocabulary >= GENERATED_WORDS
        return self.corpus == "generated" and whole

    def label(self, local: Path | None) -> str:
        limit = self.max_length
        name, texts = (own_label(self.files.train), "texts") if self.files else ("IMDB", "reviews")
        return f"{name}, {texts} cut to {limit} tokens" if limit else name

    def sources(self, local: Path | None) -> dict[str, Source]:
        if self.files:
            return self.files.sources()
        if local and not (local / ARCHIVE.path).exists():
            for folder in (local / name for name in EXTRACTED):
                if (folder / "train").is_dir() or (folder / "test").is_dir():
                    return {"imdb": Source(folder)}
        return {"imdb": ARCHIVE}

    def prepare(self, job: Preparation) -> None:
        from dualsl.data.documents.prepare import prepare

        prepare(self, job)

    @staticmethod
    def read_examples(side: Side, paths: list[Path], columns: Any) -> list[tuple[str, str]]:
        from dualsl.data.documents.own_files import read_splits
        from dualsl.data.spool import spooling

        with spooling() as spool:
            rows = read_splits({"test": paths[0]}, columns, spool)[0]["test"]
            return [(spool.text(number), label) for number, label in rows]

    @staticmethod
    def as_read(side: Side, text: str) -> str:
        from dualsl.data.documents.cutting import cutter_of

        return cutter_of(side)(text)

    @staticmethod
    def encode(side: Side, value: str) -> list[int] | int:
        from dualsl.data.documents.tokens import encode_document
        from dualsl.data.labelled import classes_of

        return (
            encode_document(side, LabelledText.as_read(side, value))
            if side.name == "x"
            else classes_of(side).number(str(value))
        )

    @staticmethod
    def digest(side: Side, value: str) -> int:
        from dualsl.data.documents.tokens import tokeniser_for
        from dualsl.data.groups import BLANK, digest_text

        if side.name == "y":
            return BLANK
        return digest_text("".join(tokeniser_for(side.facts)(LabelledText.as_read(side, value))))

    @staticmethod
    def true_log_probs(data: Any, split: Any) -> Any:
        from dualsl.data.documents.truth import true_log_probs

        return true_log_probs(data, split)
