"""One side of a split, in the three forms that data takes: arrays, token sequences and raw text."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor

SCANNED_BYTES = 2**26


class Column(Protocol):
    device: torch.device
    values: np.ndarray
    lengths: np.ndarray  # by which examples are put into batches

    def take(self, rows: np.ndarray) -> Tensor: ...

    def select(self, rows: np.ndarray) -> "Column": ...


class Arrays:
    """Examples of one shape, such as images or labels. They stay on the device."""

    def __init__(self, values: np.ndarray, device: torch.device) -> None:
        self.values, self.device = values, device
        self.lengths = np.ones(len(values), dtype=np.int64)

    @cached_property
    def tensor(self) -> Tensor:
        return torch.tensor(self.values, device=self.device)

    def take(self, rows: np.ndarray) -> Tensor:
        return self.tensor[to_device(rows, self.device)]

    def select(self, rows: np.ndarray) -> "Arrays":
        return Arrays(self.values[rows], self.device)


class Sequences:
    """Token sequences, memory-mapped. Batches are padded on the right with zeros."""

    def __init__(self, values: np.ndarray, offsets: np.ndarray, device: torch.device) -> None:
        self.values, self.offsets, self.device = values, offsets, device
        self.lengths = np.diff(offsets)

    @classmethod
    def of(cls, rows: Sequence[Sequence[int]], device: torch.device) -> "Sequences":
        values = np.fromiter(chain.from_iterable(rows), np.int32)
        return cls(values, np.cumsum([0, *map(len, rows)]), device)

    def take(self, rows: np.ndarray) -> Tensor:
        lengths = self.lengths[rows, None]
        steps = np.arange(lengths.max())
        real = steps < lengths
        tokens = self.values[(self.offsets[rows, None] + steps) * real] * real
        return to_device(tokens.astype(np.int64), self.device)

    def select(self, rows: np.ndarray) -> "Sequences":
        parts = [self.values[self.offsets[row] : self.offsets[row + 1]] for row in rows]
        return Sequences(np.concatenate(parts), np.cumsum([0, *self.lengths[rows]]), self.device)


class Texts:
    """Raw text, an example a line, memory-mapped."""

    def __init__(self, path: Path) -> None:
        self.bytes = np.asarray(np.memmap(path, np.uint8, "r"))
        ends = (
            start + 1 + np.flatnonzero(self.bytes[start : start + SCANNED_BYTES] == ord("\n"))
            for start in range(0, len(self.bytes), SCANNED_BYTES)
        )
        self.offsets = np.concatenate([[0], *ends])

    def __getitem__(self, row: int) -> str:
        return self.bytes[self.offsets[row] : self.offsets[row + 1] - 1].tobytes().decode()


def column_of(examples: Sequence[Any], device: torch.device) -> Column:
    """From what `Corpus.encode` gives."""
    if isinstance(examples[0], list):
        return Sequences.of(examples, device)
    return Arrays(np.array(examples), device)


def pad(rows: Sequence[Sequence[int]], device: torch.device) -> Tensor:
    return Sequences.of(rows, device).take(np.arange(len(rows)))


def to_device(array: np.ndarray, device: torch.device) -> Tensor:
    return torch.from_numpy(np.ascontiguousarray(array)).to(device, non_blocking=True)
