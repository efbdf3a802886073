"""`sweep: auto`: multiples of λ from too weak to matter to strong enough to hurt."""

import math
from pathlib import Path

from dualsl.files import read_json

FILE = "sweep.json"
AUTOMATIC_SCALES = 4
# Per cent by which the median example's weight moves. Past 100, many turn negative.
WEAKEST, STRONGEST = 2, 400


def automatic_scales(shifts: list[float]) -> list[float]:
    """From each model's weight shift at the base λ. That λ takes the place of the nearest."""
    low, high = (
        math.log(wanted / max(shift, 1e-9))
        for wanted, shift in ((WEAKEST, max(shifts)), (STRONGEST, min(shifts)))
    )
    logarithms = [
        low + (high - low) * place / (AUTOMATIC_SCALES - 1) for place in range(AUTOMATIC_SCALES)
    ]
    logarithms[logarithms.index(min(logarithms, key=abs))] = 0
    return [float(f"{math.exp(value):.1g}") for value in logarithms]


def scale_of(folder: Path, place: float) -> float:
    """Places count from 1."""
    return float(read_json(folder / FILE)["scales"][int(place) - 1])
