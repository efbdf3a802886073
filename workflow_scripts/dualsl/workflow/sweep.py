"""`sweep: auto`: multiples of λ from too weak to matter to strong enough to hurt."""

import math
from pathlib import Path

from dualsl.files import read_json

FILE = "sweep.json"
RUNGS = 4
# Per cent by which the median example's weight moves. Past 100, many turn negative.
WEAKEST, STRONGEST = 2, 400


def ladder(shifts: list[float]) -> list[float]:
    """From each model's weight shift at the base λ. That λ takes the place of the nearest rung."""
    low, high = (
        math.log(wanted / max(shift, 1e-9))
        for wanted, shift in ((WEAKEST, max(shifts)), (STRONGEST, min(shifts)))
    )
    rungs = [low + (high - low) * rung / (RUNGS - 1) for rung in range(RUNGS)]
    rungs[rungs.index(min(rungs, key=abs))] = 0
    return [float(f"{math.exp(rung):.1g}") for rung in rungs]


def scale_of(folder: Path, rung: float) -> float:
    """Rungs count from 1."""
    return float(read_json(folder / FILE)["scales"][int(rung) - 1])
