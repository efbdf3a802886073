"""One side of a pair: its text, the tokens that its models read, and the words that BLEU counts."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from dualsl.files import read_lines
from dualsl.text.subwords import Subwords
from dualsl.text.vocabulary import Vocabulary
from dualsl.text.words import Words

MAX_TOKENS = 1000  # of a sentence that is translated


class Language:
    def __init__(self, folder: Path, side: str, facts: dict) -> None:
        """`folder` holds prepared data or a finished model, and `facts` are its data.json."""
        self.folder, self.side, self.code = folder, side, facts["languages"][side]
        self.lowercase: bool = facts["lowercase"]
        self.ignore_case: bool = self.lowercase or self.code in facts["ignore_case"]
        self.words = Words(self.code)
        self.units = Subwords.load(folder, side) if facts["units"] == "subwords" else self.words

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary.load(self.folder, self.side)

    @cached_property
    def dictionary(self) -> dict[str, str]:
        """This side's words → the other's."""
        entries = read_lines(self.folder / f"dictionary.{self.side}.tsv")
        return dict(entry.split("\t") for entry in entries)

    def split(self, line: str) -> list[str]:
        return self.units.split(line.lower() if self.lowercase else line)

    def for_bleu(self, tokens: Sequence[str]) -> str:
        if self.units is not self.words:
            tokens = self.words.split(self.units.join(tokens))
        return " ".join(tokens)

    def references(self, split: str, ending: str = "tok.txt") -> list[list[str]]:
        """Every set of references. Their rare words are intact, so UNK earns nothing."""
        further = sorted(self.folder.glob(f"{split}.{self.side}.[0-9].{ending}"))
        first = self.folder / f"{split}.{self.side}.{ending}"
        return [read_lines(path) for path in [first, *further]]


@lru_cache(2)
def languages_of(data: Any) -> dict[str, Language]:
    """Shared by the models of one `Dataset`."""
    return {side: Language(data.folder, side, data.facts) for side in "xy"}
