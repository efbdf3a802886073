"""A metric is a function of sums over examples, so that every metric gets an interval."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from types import FunctionType
from typing import TYPE_CHECKING

import numpy as np

from dualsl.data.sides import Direction, Side
from dualsl.errors import UserError
from dualsl.import_paths import ImportPath

if TYPE_CHECKING:
    from dualsl.data.dataset import Split
    from dualsl.models.model import Outputs

POOLED = "all test sets"  # the split that joins them, where there are several


class References:
    """What a model's outputs should have been: one side of a held-out split."""

    def __init__(self, split: "Split", side: Side) -> None:
        self.split, self.side, self.column = split, side, split.side(side.name)

    @cached_property
    def texts(self) -> list[tuple[str, ...]]:
        """Each example's references, or its one label."""
        if texts := self.split.references(self.side.name):
            return texts
        names = self.side.classes
        return [(names[label],) for label in self.column.values.tolist()]

    @property
    def lengths(self) -> np.ndarray:
        """The tokens of all of each example's rows."""
        from dualsl.data.examples import Grouped

        if isinstance(self.split, Grouped):
            return self.split.summed(self.split.whole.side(self.side.name).lengths)
        return self.column.lengths


def ratio(totals: np.ndarray) -> np.ndarray:
    """0 where there is nothing to count, as precision is before any positive prediction."""
    return totals[..., 0] / np.where(totals[..., 1] == 0, np.inf, totals[..., 1])


@dataclass(frozen=True)
class Metric:
    name: str  # in metrics.csv
    # [examples, numbers], or one number for each example, whose mean is then the metric.
    statistics: Callable[["Outputs", References], np.ndarray | Sequence[float]]
    higher_is_better: bool | None  # None: it only describes, and cannot choose anything
    # From their sums, on the last axis. Any earlier axes hold resamples, and must be kept.
    value: Callable[[np.ndarray], np.ndarray] = ratio
    title: str = ""  # in tables, if not its name
    fits: Sequence[Direction] = ()
    by_class: bool = False  # it is also given for each label
    signature: Callable[[References], str] | None = None  # how it was computed, for the tables

    def __str__(self) -> str:
        return self.title or self.name

    def measure(self, outputs: "Outputs") -> np.ndarray:
        """[examples, numbers]"""
        found = np.asarray(
            self.statistics(outputs, References(outputs.split, outputs.target)), float
        )
        if found.ndim not in (1, 2) or len(found) != len(outputs.split):
            raise UserError(f"the metric {self.name} must give a number or a row for each example.")
        if found.ndim == 1 or (found.shape[1] == 1 and self.value is ratio):
            found = np.column_stack([found, np.ones(len(found))])
        resamples = np.tile(found.sum(0), (found.shape[1] + 1, 1))
        if np.shape(self.value(resamples)) != (len(resamples),):
            raise UserError(f"the metric {self.name}'s `value` must index the last axis: [..., 0].")
        return found

    def summarise(self, statistics: np.ndarray) -> float:
        return float(self.value(statistics.sum(0)))

    @property
    def sign(self) -> int:
        """Times this, more is better."""
        return 1 if self.higher_is_better else -1


def load_metric(path: str) -> Metric:
    """A `Metric`, or the mean of a function of an output and its references, more being better."""
    if isinstance(definition := ImportPath(path).load(), Metric):
        return definition
    if not isinstance(definition, FunctionType):
        raise UserError(f"{path} is not a dualsl.Metric, nor a function.")

    def statistics(outputs: "Outputs", references: References) -> list[float]:
        return list(map(definition, outputs.answers, references.texts))

    return Metric(path.rpartition(":")[2], statistics, higher_is_better=True)
