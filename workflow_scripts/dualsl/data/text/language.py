"""One side of a pair: its text, the tokens that its models read, and the words that BLEU counts."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path

from dualsl.data.readers.lines import one_line
from dualsl.data.sides import Side
from dualsl.data.text import casing
from dualsl.data.text.format1 import Format1Words, is_format1
from dualsl.data.text.language_tags import language_of
from dualsl.data.text.spacing import Spacing
from dualsl.data.text.subwords import Subwords
from dualsl.data.text.verbatim import Characters, VerbatimWords
from dualsl.data.text.vocabulary import Vocabulary
from dualsl.data.text.words import Words
from dualsl.errors import UserError
from dualsl.files import read_lines

MAX_TOKENS = 1000  # of a sentence that is translated


class Language:
    def __init__(self, folder: Path, side: str, facts: dict) -> None:
        """`folder` holds prepared data or a finished model, and `facts` are its data.json."""
        self.folder, self.side, self.facts = folder, side, facts
        self.verbatim: bool = facts.get("verbatim", False)  # any text, whose name is no language's
        name, units = facts["languages"][side], facts["units"]
        self.words = Words("en" if self.verbatim else name)
        self.lowercase: bool = facts["lowercase"]
        identify = str if self.verbatim else language_of
        self.ignore_case = self.lowercase or identify(name) in map(identify, facts["ignore_case"])
        self.kind_of_units: str = units if isinstance(units, str) else units["xy".index(side)]
        self.has_subwords = self.kind_of_units == "subwords"

    @cached_property
    def units(self) -> Subwords | Words | VerbatimWords | Characters:
        if self.has_subwords:
            return Subwords.load(self.folder, self.side)
        if self.verbatim:
            return VerbatimWords() if self.kind_of_units == "words" else Characters()
        if is_format1(self.facts):
            return Format1Words(self.facts["languages"][self.side])
        return self.words

    @cached_property
    def spacing(self) -> Spacing:
        assert isinstance(self.units, Words)
        return Spacing.load(self.units, self.folder, self.side)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary.load(self.folder, self.side)

    @cached_property
    def dictionary(self) -> dict[str, str]:
        """This side's words → the other's."""
        entries = [] if self.verbatim else read_lines(self.folder / f"dictionary.{self.side}.tsv")
        return dict(entry.split("\t") for entry in entries)

    def lower(self, line: str) -> str:
        return casing.lower(line, self.words.language in casing.TURKIC_LANGUAGES)

    def cased(self, line: str) -> str:
        """As the models read it."""
        if not self.lowercase:
            return line
        return line.lower() if is_format1(self.facts) else self.lower(line)

    def split(self, line: str) -> list[str]:
        return self.units.split(self.cased(line))

    def join(self, tokens: Sequence[str]) -> str:
        return (self.spacing if isinstance(self.units, Words) else self.units).join(tokens)

    def for_bleu(self, tokens: Sequence[str]) -> str:
        if self.units is not self.words:
            tokens = self.words.split(self.join(tokens))
        return self.bleu_line(tokens)

    def tokenise_for_bleu(self, line: str) -> str:
        return self.bleu_line(self.words.split(self.cased(line)))

    def bleu_line(self, words: Sequence[str]) -> str:
        return self.lower(" ".join(words)) if self.ignore_case else " ".join(words)


@lru_cache(2)
def language_of_side(side: Side) -> Language:
    """Shared by the models of one `Dataset`."""
    return Language(side.folder, side.name, side.facts)


def encode_line(side: Side, line: str) -> list[int]:
    tokens = language_of_side(side).split(one_line(line))
    if len(tokens) > MAX_TOKENS:
        raise UserError(f"{len(tokens):,} tokens, over the limit of {MAX_TOKENS:,}.")
    return side.vocabulary.encode(tokens)
