"""An experiment's `grid`: the whole study at each combination of some of its settings.

Each combination, a cell, is planned as an experiment of its own. Results are stored by what they
depend on and not by name, so cells share every job that they can.
"""

import json
import math
import re
import zlib
from collections.abc import Iterator
from functools import reduce
from itertools import product
from typing import Any, NamedTuple

from dualsl.errors import UserError
from dualsl.files import as_csv_text
from dualsl.strict import as_list, nested
from dualsl.tasks.stages import merge

MOST_CELLS = 200
LONGEST_LABEL = 40  # of one axis, in a cell's name
# These are not settings of one study, or have a column of metrics.csv already.
NOT_AXES = ("task", "grid", "seeds", "variants")


class Cell(NamedTuple):
    experiment: str
    values: dict[str, str]  # by axis, as metrics.csv has them


def cells_of(name: str, block: dict[str, Any]) -> Iterator[tuple[str, Cell, dict[str, Any]]]:
    """Each one's name, its place in the grid, and its settings."""
    axes = {key: as_list(values) for key, values in (block.get("grid") or {}).items()}
    for key, values in axes.items():
        if key.partition(".")[0] in NOT_AXES:
            raise UserError(f"config: {name}.grid: {key} cannot be an axis.")
        if not values or len(set(map(written, values))) < len(values):
            raise UserError(f"config: {name}.grid.{key}: give one or more values, each once.")
    if (count := math.prod(map(len, axes.values()))) > MOST_CELLS:
        raise UserError(f"config: {name}.grid has {count:,} cells, over the limit of {MOST_CELLS}.")
    for values in product(*axes.values()):
        chosen = dict(zip(axes, values, strict=True))
        settings: dict[str, Any] = reduce(merge, map(nested, axes, values), block | {"grid": None})
        cell = Cell(name, {key: written(value) for key, value in chosen.items()})
        yield "-".join([name, *map(label, axes, cell.values.values())]), cell, settings


def written(value: Any) -> str:
    if isinstance(value, str):
        return as_csv_text(value)
    return json.dumps(value, ensure_ascii=False, default=str)


def label(key: str, value: str) -> str:
    """Such as `train_size-1000`. It is part of file names, and differs for each value."""
    plain = re.sub(r"[^a-z0-9]+", "_", value)[:LONGEST_LABEL]
    if not re.fullmatch(r"[a-z0-9.]+", value) or len(value) > LONGEST_LABEL:
        plain = f"{plain.strip('_')}_{zlib.crc32(value.encode()):08x}"
    return f"{key.rpartition('.')[2]}-{plain}"
