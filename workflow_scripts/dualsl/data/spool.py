"""Texts that wait on disk while data is prepared, so that memory holds only their numbers."""

from array import array
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

import numpy as np

BUFFER_BYTES = 2048  # texts are read in any order, so the usual 128 KB would be wasted


class Spool:
    """The blank text has the number 0, so a number is true just when its text is."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file, self.starts = file, array("q", [0, 0])

    def add(self, text: str) -> int:
        if not text:
            return 0
        start = self.file.seek(self.starts[-1])
        self.starts.append(start + self.file.write(text.encode()))
        return len(self.starts) - 2

    def text(self, number: int) -> str:
        start = self.file.seek(self.starts[number])
        return self.file.read(self.starts[number + 1] - start).decode()

    def add_words(self, words: list[str]) -> int:
        return self.add("\n".join(words))

    def words(self, number: int) -> list[str]:
        return self.text(number).split("\n") if number else []

    def count_words(self, numbers: Iterable[int]) -> np.ndarray:
        return np.array([self.text(number).count("\n") + bool(number) for number in numbers], int)


@contextmanager
def spooling(folder: Path | None = None) -> Iterator[Spool]:
    with TemporaryFile(dir=folder, buffering=BUFFER_BYTES) as file:
        yield Spool(file)
