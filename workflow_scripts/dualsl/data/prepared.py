"""The folder of prepared data that every task writes and every later step reads.

`SPLIT.SIDE.npy` holds side `x` or `y` of a split. Token sequences are joined end to end, and
`SPLIT.SIDE.offsets.npy` says where each starts. A side's unpaired text follows its training pairs.
`SPLIT.SIDE.txt` and `unpaired.SIDE.txt` hold the raw text, and `data.json` describes the whole.
"""

from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from dualsl.files import read_json, write_json

SIDES = ("x", "y")
SPLITS = ("train", "valid", "test")
# A job depends on the parts that it reads: the splits, and these.
COMMON = "common part"  # the vocabularies and facts
UNPAIRED = {"x": "unpaired x", "y": "unpaired y"}
PRETRAINED = "pretrained"  # holds a folder for each pretrained model, which is a part too


def text_of(part: str) -> str:
    """The part that holds its raw text."""
    return f"{part} text"


def write_array(folder: Path, split: str, side: str, values: np.ndarray) -> None:
    np.save(folder / f"{split}.{side}.npy", values)


def write_sequences(folder: Path, split: str, side: str, rows: Sequence[Sequence[int]]) -> None:
    lengths = np.fromiter(map(len, rows), np.int64)
    write_blocks(folder, split, side, lengths, [np.fromiter(chain.from_iterable(rows), np.int32)])


def write_blocks(
    folder: Path, split: str, side: str, lengths: np.ndarray, blocks: Iterable[np.ndarray]
) -> None:
    """Sequences of the given lengths, whose tokens come a block at a time."""
    offsets = np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])
    np.save(folder / f"{split}.{side}.offsets.npy", offsets)
    with (folder / f"{split}.{side}.npy").open("wb") as file:
        header = {"descr": "<i4", "fortran_order": False, "shape": (int(offsets[-1]),)}
        np.lib.format.write_array_header_1_0(file, header)
        file.writelines(block.astype("<i4").tobytes() for block in blocks)


def describe_lengths(lengths: np.ndarray | Sequence[int]) -> dict[str, float]:
    return {"mean": round(float(np.mean(lengths)), 1), "longest": int(np.max(lengths))}


def write_description(folder: Path, label: str, counts: dict[str, int], **facts: Any) -> None:
    """`label` names the data wherever its figures appear; `counts` gives each split's size."""
    write_json(folder / "data.json", {"label": label, "counts": counts, **facts})


def public_facts(folder: Path) -> dict[str, Any]:
    """For models and reports, which get passed on: without the preview of the training data."""
    return {
        name: fact for name, fact in read_json(folder / "data.json").items() if name != "preview"
    }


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
