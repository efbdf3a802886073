"""Prepared data as splits, and splits as batches."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from dualsl.data.columns import Arrays, Column, Sequences, Texts, to_device
from dualsl.data.prepared import SIDES, text_of
from dualsl.data.sides import Side
from dualsl.errors import UserError
from dualsl.files import read_json, read_lines


def no_text(side: str, row: int = 0) -> str:
    raise UserError(f"side {side} has no raw text here. Its architecture may lack `reads_text`.")


class Batch(NamedTuple):
    rows: Tensor  # [batch], positions in the split
    x: Tensor
    y: Tensor
    # `text("x")` gives that side's raw text, for a model that has a tokeniser of its own.
    text: Callable[[str], list[str]] = lambda side: [no_text(side)]


@dataclass
class Split:
    name: str
    x: Column
    y: Column
    text: Callable[[str, int], str] = no_text  # of a side and a row
    # Of a side: each row's raw texts, of which a held-out row may have several.
    references: Callable[[str], list[tuple[str, ...]]] = lambda side: []
    group_rows: bool = False  # those that share a source are measured as one example

    def __len__(self) -> int:
        return len(self.x.lengths)

    def side(self, side: str) -> Column:
        return self.x if side == "x" else self.y

    def take(self, rows: np.ndarray) -> Batch:
        def text(side: str) -> list[str]:
            return [self.text(side, row) for row in rows.tolist()]

        return Batch(to_device(rows, self.x.device), self.x.take(rows), self.y.take(rows), text)

    def all_rows(self) -> Batch:
        return self.take(np.arange(len(self)))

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


def cut_into_batches(
    lengths: np.ndarray, rows: np.ndarray, size: int, tokens: int | None
) -> list[np.ndarray]:
    """Sorts `rows` by their `lengths` [examples, sides], stably, and cuts them into batches.

    A batch has at most `size` examples and, unless it is a single one, `tokens` padded tokens on
    its longer side.
    """
    longer = lengths.max(1)
    rows = rows[np.lexsort((lengths[rows, 0] - lengths[rows, -1], longer[rows]))]
    batches, start = [], 0
    while start < len(rows):
        batch = rows[start : start + size]
        if tokens is not None:
            padded = longer[batch] * np.arange(1, len(batch) + 1)
            batch = batch[: max(1, np.count_nonzero(padded <= tokens))]
        batches.append(batch)
        start += len(batch)
    return batches


class Dataset:
    """A folder of prepared data, or a finished model's, which has the sides but not the splits."""

    def __init__(self, folder: Path, device: torch.device, only: list[str] | None = None) -> None:
        """`only` hides the other parts from a job whose result must not depend on them."""
        self.folder, self.device, self.only = folder, device, only
        facts = read_json(folder / "data.json")
        self.counts: dict[str, int] = facts["counts"]
        self.unpaired: dict[str, int] = facts.get("unpaired", {})  # texts, by side
        self.group_rows = bool(facts.get("group_rows"))
        self.sides = {side: Side(side, folder, facts) for side in SIDES}
        self._texts = cache(self._open_texts)

    @cached_property
    def splits(self) -> dict[str, Split]:
        return {
            name: Split(
                name,
                self._load(name, "x", count),
                self._load(name, "y", count),
                partial(self._text, name),
                cache(partial(self._references, name)),
                self.group_rows,
            )
            for name, count in self.counts.items()
            if self.only is None or name in self.only
        }

    @property
    def held_out(self) -> list[Split]:
        return [split for name, split in self.splits.items() if name != "train"]

    def all_text(self, side: str) -> Split:
        """One side of the training pairs and then its unpaired text, standing for both sides."""
        column = self._load("train", side, None)
        return Split("train", column, column, lambda _, row: self._text("train", side, row))

    def _load(self, split: str, side: str, count: int | None) -> Column:
        values = np.asarray(np.load(self.folder / f"{split}.{side}.npy", mmap_mode="r"))
        offsets = self.folder / f"{split}.{side}.offsets.npy"
        if offsets.exists():
            return Sequences(values, np.load(offsets)[: count and count + 1], self.device)
        return Arrays(values, self.device)

    def _text(self, split: str, side: str, row: int) -> str:
        if row >= self.counts[split]:
            split, row = "unpaired", row - self.counts[split]
        texts = self._texts(split, side)
        return texts[row] if texts else no_text(side)

    def _references(self, split: str, side: str) -> list[tuple[str, ...]]:
        first, others = f"{split}.{side}.txt", f"{split}.{side}.[0-9].txt"
        paths = [*self.folder.glob(first), *sorted(self.folder.glob(others))]
        return list(zip(*map(read_lines, paths), strict=True))

    def _open_texts(self, split: str, side: str) -> Texts | None:
        path = self.folder / f"{split}.{side}.txt"
        part = text_of("train") if split in ("train", "unpaired") else split
        hidden = self.only is not None and part not in self.only
        return Texts(path) if path.exists() and not hidden else None
