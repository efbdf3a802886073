"""Prepared data as tensors."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from dualsl.files import read_json
from dualsl.training.batching import cut_into_batches


class Batch(NamedTuple):
    rows: Tensor  # [batch], positions in the split
    x: Tensor
    y: Tensor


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


def pad(rows: Sequence[Sequence[int]], device: torch.device) -> Tensor:
    return Sequences.of(rows, device).take(np.arange(len(rows)))


def to_device(array: np.ndarray, device: torch.device) -> Tensor:
    return torch.from_numpy(np.ascontiguousarray(array)).to(device, non_blocking=True)


@dataclass
class Split:
    name: str
    x: Arrays | Sequences
    y: Arrays | Sequences

    def __len__(self) -> int:
        return len(self.x.lengths)

    def side(self, side: str) -> Arrays | Sequences:
        return self.x if side == "x" else self.y

    def take(self, rows: np.ndarray) -> Batch:
        return Batch(to_device(rows, self.x.device), self.x.take(rows), self.y.take(rows))

    def lengths(self, sides: str, limit: int | None = None) -> np.ndarray:
        """[examples, sides], for the first `limit` examples."""
        return np.stack([self.side(side).lengths[:limit] for side in sides], 1)

    def batches(
        self, sides: str = "xy", size: int = 100, tokens: int = 8192, limit: int | None = None
    ) -> Iterator[Batch]:
        """Every example once, grouped by its length on the given sides."""
        lengths = self.lengths(sides, limit)
        for rows in cut_into_batches(lengths, np.arange(len(lengths)), size, tokens):
            yield self.take(rows)


class Dataset:
    """A folder of prepared data, or a finished model's, which has the facts but not the splits."""

    def __init__(self, folder: Path, device: torch.device, only: list[str] | None = None) -> None:
        """`only` hides the other splits from a job whose result must not depend on them."""
        self.folder, self.device, self.only = folder, device, only
        self.facts = read_json(folder / "data.json")

    @cached_property
    def splits(self) -> dict[str, Split]:
        return {
            name: Split(name, self._load(name, "x", count), self._load(name, "y", count))
            for name, count in self.facts["counts"].items()
            if self.only is None or name in self.only
        }

    @property
    def held_out(self) -> list[Split]:
        return [split for name, split in self.splits.items() if name != "train"]

    def all_text(self, side: str) -> Split:
        """One side of the training pairs and then its unpaired text, standing for both sides."""
        text = self._load("train", side, None)
        return Split("train", text, text)

    def _load(self, split: str, side: str, count: int | None) -> Arrays | Sequences:
        values = np.asarray(np.load(self.folder / f"{split}.{side}.npy", mmap_mode="r"))
        offsets = self.folder / f"{split}.{side}.offsets.npy"
        if offsets.exists():
            return Sequences(values, np.load(offsets)[: count and count + 1], self.device)
        return Arrays(values, self.device)
