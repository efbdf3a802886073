"""Words and their numbers."""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from dualsl.files import read_lines, write_lines

# Special tokens are numbers, not strings, so no text can be taken for one. END also starts a text.
PAD, END, UNK = 0, 1, 2
SPECIAL_TOKENS = ("", "", "UNK")  # how each is printed
# Starts the names of further unknown words, `UNK 0` and so on. No token is two words.
PLACEHOLDER = "UNK "


class Vocabulary:
    def __init__(self, words: Sequence[str]) -> None:
        self.words = [*SPECIAL_TOKENS, *words]
        self.numbers = {word: number for number, word in enumerate(words, len(SPECIAL_TOKENS))}
        self.placeholders = sum(word.startswith(PLACEHOLDER) for word in words)  # they come first

    @classmethod
    def commonest(cls, counts: Mapping[str, int], size: int, placeholders: int = 0) -> "Vocabulary":
        """Commonest first; `size` counts the special tokens too, but not the placeholders."""
        words = sorted(counts, key=lambda word: (-counts[word], word))[: size - len(SPECIAL_TOKENS)]
        return cls([*(f"{PLACEHOLDER}{number}" for number in range(placeholders)), *words])

    @classmethod
    def establish(
        cls, folder: Path, side: str, counts: Mapping[str, int], size: int, placeholders: int = 0
    ) -> "Vocabulary":
        """Saves the commonest words, unless a model to start from has left its own in `folder`."""
        if not (folder / f"vocabulary.{side}.txt").exists():
            cls.commonest(counts, size, placeholders).save(folder, side)
        return cls.load(folder, side)

    @classmethod
    def load(cls, folder: Path, side: str) -> "Vocabulary":
        return cls(read_lines(folder / f"vocabulary.{side}.txt"))

    def save(self, folder: Path, side: str) -> None:
        write_lines(folder / f"vocabulary.{side}.txt", self.words[len(SPECIAL_TOKENS) :])

    def __len__(self) -> int:
        return len(self.words)

    def unknown(self, word: str) -> int:
        """What the word is read as if the vocabulary lacks it."""
        if not self.placeholders:
            return UNK
        return UNK + 1 + zlib.crc32(word.encode()) % self.placeholders

    def encode(self, words: Sequence[str]) -> list[int]:
        return [*(self.numbers.get(word) or self.unknown(word) for word in words), END]

    def decode(self, numbers: Iterable[int]) -> list[str]:
        return [self.words[number] for number in numbers if number > END]
