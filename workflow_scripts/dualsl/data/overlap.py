"""How much of each held-out split was already seen: in training, in validation, or by a `start`."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from dualsl.data.groups import BLANK
from dualsl.errors import UserError
from dualsl.files import read_json

TRAINED_ON = "trained_on.npy"  # the sorted digests of the training texts or images


def record(
    folder: Path, train: np.ndarray, held_out: Mapping[str, np.ndarray], starts: Iterable[Path]
) -> dict[str, Any]:
    """Saves the digests for later models that start from these, and returns the facts.

    Each of `held_out` is [examples, sides, references]; labels are not a side.
    """
    trained_on, valid = distinct(train), distinct(held_out["valid"])
    found = {name: among(digests, trained_on) for name, digests in held_out.items()}
    facts: dict[str, Any] = {
        "overlap": {name: int(seen.any(1).sum()) for name, seen in found.items()},
        "copies": {name: int(seen.all(1).sum()) for name, seen in found.items()},
        "overlap_with_valid": count_seen(
            {n: d for n, d in held_out.items() if n != "valid"}, valid
        ),
    }
    if starts := list(starts):
        known = [load_digests(start) for start in starts if (start / TRAINED_ON).exists()]
        earlier = distinct(np.concatenate([train.ravel()[:0], *known]))
        facts["overlap_with_start"] = count_seen(held_out, earlier)
        facts["start_unchecked"] = len(known) < len(starts) or any(
            read_json(start / "data.json").get("start_unchecked") for start in starts
        )
        trained_on = distinct(np.concatenate([trained_on, earlier]))
    np.save(folder / TRAINED_ON, trained_on)
    return facts


def distinct(digests: np.ndarray) -> np.ndarray:
    values = np.sort(digests, axis=None)  # several times faster than `np.unique`
    return values[np.diff(values, prepend=np.uint64(BLANK)) != 0]


def load_digests(start: Path) -> np.ndarray:
    try:
        return np.load(start / TRAINED_ON, allow_pickle=False).astype(np.uint64).ravel()
    except (ValueError, EOFError):
        raise UserError(f"{start / TRAINED_ON} is damaged. Copy the whole folder again.") from None


def among(digests: np.ndarray, known: np.ndarray) -> np.ndarray:
    """[examples, sides]: whether any of the side's references is known."""
    matches = known.searchsorted(digests, "right") - known.searchsorted(digests, "left")
    return matches.sum(2) > 0


def count_seen(splits: Mapping[str, np.ndarray], known: np.ndarray) -> dict[str, int]:
    return {name: int(among(digests, known).any(1).sum()) for name, digests in splits.items()}
