"""The folder of prepared data that every task writes and every later step reads.

`SPLIT.SIDE.npy` holds side `x` or `y` of a split. Token sequences are joined end to end, and
`SPLIT.SIDE.offsets.npy` says where each starts. `data.json` describes the whole.
"""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from dualsl.files import write_json

SIDES = ("x", "y")
SPLITS = ("train", "valid", "test")


def write_array(folder: Path, split: str, side: str, values: np.ndarray) -> None:
    np.save(folder / f"{split}.{side}.npy", values)


def write_sequences(folder: Path, split: str, side: str, rows: Sequence[Sequence[int]]) -> None:
    write_array(folder, split, side, np.fromiter(chain.from_iterable(rows), np.int32))
    np.save(folder / f"{split}.{side}.offsets.npy", np.cumsum([0, *map(len, rows)]))


def write_description(folder: Path, label: str, counts: dict[str, int], **facts: Any) -> None:
    """`label` names the data wherever its figures appear; `counts` gives each split's size."""
    write_json(folder / "data.json", {"label": label, "counts": counts, **facts})


def hold_out(count: int, valid: int, seed: int = 0) -> dict[str, np.ndarray]:
    """Indices of a fixed random split. Both parts are shuffled, so any prefix is a fair sample."""
    order = np.random.RandomState(seed).permutation(count)  # this stream is frozen across versions
    return {"train": order[valid:], "valid": order[:valid]}


def uniform_classes(names: Sequence[str]) -> dict[str, Any]:
    """The facts of labels whose marginal is uniform."""
    return {"classes": list(names), "class_prior": [1 / len(names)] * len(names)}


def draws(counts: dict[str, int]) -> dict[str, tuple[int, np.random.Generator]]:
    """For generated data: each split's size, and a random stream of its own."""
    return {name: (counts[name], np.random.default_rng(seed)) for seed, name in enumerate(SPLITS)}
