"""Digests of the parts of prepared data, so that a job depends only on the splits that it reads."""

import hashlib
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from dualsl.data.prepared import COMMON, PRETRAINED, SIDES, UNPAIRED, text_of
from dualsl.digests import digest_json
from dualsl.files import read_json

# Facts for people. No model reads them.
DESCRIPTIVE = (
    "label", "preview", "columns", "dropped", "lengths", "references", "passed_over", "unlabelled",
    "absent_classes", "overlap", "copies", "overlap_with_valid", "overlap_with_start",
    "start_unchecked", "examples", "pretrained",
)  # fmt: skip
AFTER_TRAINING = ("dictionary.x.tsv", "dictionary.y.tsv", "trained_on.npy")


def digest_parts(folder: Path, files: dict[str, str]) -> dict[str, str]:
    """`files` holds the digest of each file in the folder."""
    facts = read_json(folder / "data.json")
    parts: dict[str, dict[str, Any]] = defaultdict(dict)
    counts = facts.pop("counts")
    unpaired = facts.pop("unpaired", {})
    parts[COMMON]["data.json"] = {name: facts[name] for name in facts.keys() - set(DESCRIPTIVE)}
    for split, count in counts.items():
        parts[split]["count"] = count
    training_text = {f"train.{side}.txt": text_of("train") for side in SIDES}
    training_text |= {f"unpaired.{side}.txt": text_of(UNPAIRED[side]) for side in SIDES}
    apart = training_text | dict.fromkeys(AFTER_TRAINING, "evaluation")
    apart |= {name: name.rpartition("/")[0] for name in files if name.startswith(f"{PRETRAINED}/")}
    for name in files.keys() - {"data.json"}:
        split = name.partition(".")[0]
        parts[apart.get(name) or (split if split in counts else COMMON)][name] = files[name]
    for side in SIDES:  # unpaired text follows the pairs, in the same two files
        parts[UNPAIRED[side]]["count"] = unpaired.get(side)
        names = f"train.{side}.npy", f"train.{side}.offsets.npy"
        if names[1] in files:
            values, offsets = (np.load(folder / name, mmap_mode="r") for name in names)
            offsets = offsets[: counts["train"] + 1]
            for name, array in zip(names, (values[: offsets[-1]], offsets), strict=True):
                parts[UNPAIRED[side]][name] = files[name]
                parts["train"][name] = hashlib.sha256(array.data).hexdigest()
    digests = {part: digest_json(contents) for part, contents in parts.items()}
    for name, origin in facts.get("pretrained", {}).items():  # so that each job's record shows it
        digests[f"{PRETRAINED}/{name}"] += f" of revision {origin['revision']}"
    return digests
