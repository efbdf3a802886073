"""Turns a stream of text into numbers on disk, on several cores, before any vocabulary is known."""

import gc
import multiprocessing
import os
import threading
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from functools import partial
from itertools import chain, count, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dualsl.data.groups import digest_texts
from dualsl.data.text.language import Language

CHUNK = 5000  # rows
CHUNKS_WORTH_A_POOL = 8
BLOCK = 20_000  # sentences that are gathered at once


class Numbered(NamedTuple):
    """One side of a chunk, numbered by its own list of tokens."""

    tokens: list[str]
    numbers: np.ndarray
    lengths: np.ndarray
    digests: np.ndarray
    text: bytes  # raw, a sentence a line


class Draft:
    """One side's sentences. Every token has a number, in the order of first appearance."""

    def __init__(self, path: Path) -> None:
        self.path, self.text_path = path, path.with_suffix(".txt")
        self.numbers: dict[str, int] = defaultdict(count().__next__)
        self.chunk_lengths: list[np.ndarray] = [np.zeros(0, np.int32)]
        self.chunk_digests: list[np.ndarray] = [np.zeros(0, np.uint64)]
        self.chunk_sizes: list[np.ndarray] = [np.zeros(1, np.int64)]  # of the raw lines
        self.hidden: np.ndarray | None = None  # for each value: read it as an unknown word
        path.touch()

    def add(self, chunk: Numbered) -> None:
        renumbered = np.fromiter(map(self.numbers.__getitem__, chunk.tokens), np.int32)
        with self.path.open("ab") as file:
            file.write(renumbered[chunk.numbers].tobytes())
        with self.text_path.open("ab") as file:
            file.write(chunk.text)
        line_ends = np.flatnonzero(np.frombuffer(chunk.text, np.uint8) == ord("\n"))
        self.chunk_sizes.append(np.diff(line_ends, prepend=-1))
        self.chunk_lengths.append(chunk.lengths)
        self.chunk_digests.append(chunk.digests)

    def close(self) -> None:
        self.tokens, self.numbers = list(self.numbers), {}
        self.lengths = np.concatenate(self.chunk_lengths)
        self.digests = np.concatenate(self.chunk_digests)
        self.starts = np.cumsum(self.lengths, dtype=np.int64) - self.lengths
        self.text_offsets = np.concatenate(self.chunk_sizes).cumsum()
        self.chunk_lengths, self.chunk_digests, self.chunk_sizes = [], [], []
        self.values = np.memmap(self.path, np.int32, "r") if self.tokens else np.zeros(0, np.int32)

    def gather(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each token of the sentences: its number, which of `rows` it is in, and its place."""
        lengths = self.lengths[rows]
        owners = np.repeat(np.arange(len(rows)), lengths)
        places = np.arange(len(owners)) - (np.cumsum(lengths) - lengths)[owners]
        return np.asarray(self.values[self.starts[rows][owners] + places]), owners, places

    def write_text(self, path: Path, rows: np.ndarray) -> None:
        with self.text_path.open("rb") as source, path.open("wb") as file:
            for block in blocks(rows):
                starts = self.text_offsets[block]
                sizes = self.text_offsets[block + 1] - starts
                read = partial(os.pread, source.fileno())
                file.write(b"".join(map(read, sizes.tolist(), starts.tolist())))

    def counts(self, rows: np.ndarray) -> np.ndarray:
        totals = np.zeros(len(self.tokens), np.int64)
        for block in blocks(np.sort(rows)):
            totals += np.bincount(self.gather(block)[0], minlength=len(totals))
        return totals


def blocks(rows: np.ndarray) -> Iterator[np.ndarray]:
    return (rows[start : start + BLOCK] for start in range(0, len(rows), BLOCK))


class Numberer:
    def __init__(self, folder: Path, facts: dict, tokenised: bool, sides: str) -> None:
        self.splitters = [
            str.split if tokenised else Language(folder, side, facts).split for side in sides
        ]

    def __call__(self, rows: list[tuple[str, ...]]) -> list[Numbered]:
        sides = []
        for split, lines in zip(self.splitters, zip(*rows, strict=True), strict=True):
            sentences = list(map(split, lines))
            numbering: dict[str, int] = defaultdict(count().__next__)
            numbers = np.fromiter(
                map(numbering.__getitem__, chain.from_iterable(sentences)), np.int32
            )
            lengths = np.fromiter(map(len, sentences), np.int32)
            text = "\n".join([*(line.replace("\n", " ") for line in lines), ""]).encode()
            sides.append(Numbered(list(numbering), numbers, lengths, digest_texts(lines), text))
        return sides


def number(
    rows: Iterable[tuple[str, ...]], arguments: tuple, workers: int
) -> Iterator[list[Numbered]]:
    """Chunk after chunk, whatever the number of workers. `arguments` make a `Numberer`."""
    rows = iter(rows)
    chunks = iter(lambda: list(islice(rows, CHUNK)), [])
    first = list(islice(chunks, CHUNKS_WORTH_A_POOL))
    if workers == 1 or len(first) < CHUNKS_WORTH_A_POOL:
        yield from map(Numberer(*arguments), chain(first, chunks))
        return
    pending: deque[Future] = deque()
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(workers, context, start_worker, arguments) as pool:
        for chunk in chain(first, chunks):
            pending.append(pool.submit(work, chunk))
            if len(pending) > 2 * workers:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)


_numberer: Numberer  # a worker's own


def start_worker(*arguments: object) -> None:
    global _numberer
    gc.disable()  # it makes millions of lists, and no cycles
    _numberer = Numberer(*arguments)  # type: ignore[arg-type]

    def end_with_parent() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()


def work(rows: list[tuple[str, ...]]) -> list[Numbered]:
    return _numberer(rows)
