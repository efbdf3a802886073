"""Held-out rows that share a source, as one example with all their references."""

from dataclasses import dataclass
from itertools import chain

import numpy as np

from dualsl.data.dataset import Split
from dualsl.data.groups import number_examples
from dualsl.data.sides import Side


@dataclass(kw_only=True)
class Grouped(Split):
    """The first row of each example."""

    whole: Split
    example_of_row: np.ndarray

    def summed(self, by_row: np.ndarray) -> np.ndarray:
        return np.bincount(self.example_of_row, by_row)


def examples_of(split: Split, target: Side) -> Split:
    """What a model of the `target` side is measured on."""
    if not split.group_rows:
        return split
    sources = [texts[0] for texts in split.references("x" if target.name == "y" else "y")]
    example_of_row = number_examples(sources, target.facts["lowercase"])
    firsts = np.unique(example_of_row, return_index=True)[1]
    if len(firsts) == len(split):
        return split

    def references(side: str) -> list[tuple[str, ...]]:
        by_example: list[list[tuple[str, ...]]] = [[] for _ in firsts]
        for example, texts in zip(example_of_row.tolist(), split.references(side), strict=True):
            by_example[example].append(texts)
        return [tuple(chain.from_iterable(rows)) for rows in by_example]

    return Grouped(
        split.name,
        split.x.select(firsts),
        split.y.select(firsts),
        lambda side, example: split.text(side, int(firsts[example])),
        references,
        whole=split,
        example_of_row=example_of_row,
    )


def for_each_row[Value](split: Split, by_example: list[Value]) -> list[Value]:
    if not isinstance(split, Grouped):
        return by_example
    return [by_example[example] for example in split.example_of_row.tolist()]
