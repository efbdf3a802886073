"""An experiment's `data`: where its raw files are, and how they are prepared."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal

from pydantic import BeforeValidator, Field, PositiveInt

from dualsl.data.readers.lines import one_line
from dualsl.data.sides import Side
from dualsl.errors import UserError
from dualsl.files import OWN_DATA, read_json
from dualsl.strict import Strict

if TYPE_CHECKING:
    import numpy as np

    from dualsl.data.dataset import Dataset, Split

VocabularySize = Annotated[int, Field(ge=4, le=1_000_000)]
ColumnNames = (
    Annotated[list[Annotated[str, BeforeValidator(str)]], Field(min_length=2, max_length=2)] | None
)


@dataclass(frozen=True)
class Source:
    """A raw file or folder. With a `url`, `path` is relative to the folder of local copies."""

    path: Path
    url: str | None = None
    sha256: str | None = None
    mirror: tuple[str, str] | None = None  # the URL and SHA-256 of a faster copy, in any archive
    repackaged: bool = False  # a local copy may differ in its bytes, since its reader checks it
    member: str = ""  # the file inside the archive
    optional: bool = False  # if it cannot be downloaded, an empty file stands for it

    def copies(self) -> list[tuple[str | None, str | None]]:
        """Each URL with its checksum, in the order in which they are tried."""
        return [*filter(None, [self.mirror]), (self.url, self.sha256)]


@dataclass
class Preparation:
    """What `Corpus.prepare` is handed."""

    files: dict[str, Path]  # the `sources`, by name
    label: str
    folder: Path  # to write into
    threads: int = 1
    starts: Sequence[Path] = ()  # finished models, whose way of reading data must be kept

    @cached_property
    def start_facts(self) -> dict[str, Any]:
        return next((read_json(start / "data.json") for start in self.starts), {})


class Generated(Strict):
    """How many examples to draw, where the corpus is generated."""

    train: PositiveInt = 2000
    valid: PositiveInt = 200
    test: PositiveInt = 200


class Corpus(Strict):
    """The built-in ones import their readers only when called, so that planning stays quick."""

    keeps_indentation: ClassVar[bool] = False  # of a new input

    corpus: str
    generated: Generated = Generated()

    def label(self, local: Path | None) -> str:
        """What the data is called wherever its figures appear."""
        return self.corpus

    def sources(self, local: Path | None) -> dict[str, Source]:
        """The raw data. `local` is the folder of local copies."""
        return {}

    def prepare(self, job: Preparation) -> None:
        """Writes the splits, with the functions of `dualsl.data.prepared`."""
        raise UserError(f"{type(self).__name__} needs a method `prepare`.")

    @staticmethod
    def encode(side: Side, value: Any) -> Any:
        """A new input as `prepare` would store it: a list of tokens, a number or an array."""
        raise UserError("the task's corpus needs a static method `encode` to read new inputs.")

    @staticmethod
    def as_read(side: Side, text: str) -> str:
        """A new text as `prepare` would store it raw."""
        return one_line(text)

    @staticmethod
    def read_examples(
        side: Side, paths: list[Path], columns: list[str] | None
    ) -> Iterable[tuple[Any, Any]]:
        """A new test set, as `encode` takes it. `side` is a finished model's x."""
        raise UserError("the task's corpus needs a static method `read_examples` to read these.")

    @staticmethod
    def digest(side: Side, value: Any) -> int:
        """Of a new input, as `prepare` records what was trained on; or 0, as for a label."""
        return 0

    def has_unpaired(self) -> bool:
        """Whether its settings ask for unpaired data."""
        return False

    def knows_truth(self) -> bool:
        """Whether `true_log_probs` can score the data as it is prepared."""
        return False

    @staticmethod
    def true_log_probs(data: "Dataset", split: "Split") -> "np.ndarray | None":
        """Of generated data: [pairs, 4], in the order of `gap`'s arguments."""
        return None


class Sampled(Corpus):
    train_size: PositiveInt | None = None  # a uniform sample of the training examples
    rest: Literal["unused", "unpaired"] = "unused"  # what becomes of the others

    def has_unpaired(self) -> bool:
        return bool(self.train_size) and self.rest == "unpaired"


class SplitFiles(Strict):
    """A user's own data. A split that has no path is held out of the training data."""

    train: Path
    valid: Path | None = None
    test: Path | None = None

    def sources(self) -> dict[str, Source]:
        return {name: Source(path) for name, path in self if path}


def own_label(train: Path) -> str:
    return f"{OWN_DATA} ({train.name})"


def check_name(name: str) -> str:
    """Of an experiment, a variant or a test set, which become file names."""
    if not re.fullmatch(r"[A-Za-z0-9][\w-]*", name):
        raise ValueError(f"the name '{name}' may hold only letters, digits, - and _.")
    return name
