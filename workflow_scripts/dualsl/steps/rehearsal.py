"""Any step, as `dualsl rehearse` runs it. What it measures goes into the job's record."""

import resource
import sys
from itertools import islice
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from dualsl.files import read_json, write_json
from dualsl.steps.job import Job

NOTICE = ", in a rehearsal: no figure means anything"


def run(step: ModuleType, job: Job, examples: int) -> None:
    measured: dict[str, Any] = {}
    if job.spec.trains:
        from dualsl.training.rehearsal import Rehearsal

        rehearsal = Rehearsal(examples)
        job.train = rehearsal.train
    step.run(job)
    if job.spec.trains:
        measured["pace"] = rehearsal.pace
    if job.spec.step == "prepare":
        measured["counts"] = shorten_held_out(job.folder, examples)
    job.circumstances["rehearsal"] = measured | peak_gigabytes(job)


def shorten_held_out(folder: Path, examples: int) -> dict[str, int]:
    """Keeps the first examples of each split but `train`. Returns the sizes from before."""
    facts = read_json(folder / "data.json")
    counts: dict[str, int] = facts["counts"]
    held_out = {split: min(count, examples) for split, count in counts.items() if split != "train"}
    for split in held_out:
        for path in folder.glob(f"{split}.*.txt"):
            with path.open("rb") as file:
                lines = list(islice(file, examples))
            path.write_bytes(b"".join(lines))
        for path in folder.glob(f"{split}.[xy].npy"):
            end = examples
            if (offsets_path := path.with_suffix(".offsets.npy")).exists():
                np.save(offsets_path, offsets := np.load(offsets_path)[: examples + 1])
                end = offsets[-1]
            np.save(path, np.load(path)[:end])
    overlaps = (name for name in facts if name.startswith("overlap"))  # of the whole splits
    for name in list(overlaps):
        del facts[name]
    changes = {"counts": counts | held_out, "label": facts["label"] + NOTICE}
    write_json(folder / "data.json", facts | changes)
    return counts


def peak_gigabytes(job: Job) -> dict[str, float]:
    """Each of a job's workers counts as the largest did."""
    own, worker = (
        resource.getrusage(who).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    )
    peaks = {"host_gb": (own + worker * job.threads * (job.spec.step == "prepare")) / 1e9}
    if job.circumstances.get("device", "cpu") != "cpu":
        import torch

        peaks["gpu_gb"] = torch.cuda.max_memory_reserved() / 1e9
    return peaks
