"""Users' labelled examples: their classes, and their splits. No torch."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import Decimal
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from dualsl.data import groups, overlap
from dualsl.data.corpus import Preparation
from dualsl.data.prepared import SPLITS, hold_out
from dualsl.data.readers.lines import single_spaced
from dualsl.data.sides import Side
from dualsl.data.text.casing import fold
from dualsl.data.text.scripts import pattern
from dualsl.errors import UserError, unknown

MAX_CLASSES = 1000
MAX_LABEL_LENGTH = 100
INVISIBLE = pattern(r"\p{Default_Ignorable_Code_Point}")
FULL_STOP = re.compile("[.。।۔]$")
NUMBER = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d{1,3})?")
ZERO_FRACTION = re.compile(r"(?<=\d)(\.0+|,00?)$")  # `1.0` or `1,0`, but not `1,000`


def value_of(label: str) -> str:
    """The same for labels that differ only in case, width, a final full stop or a number's form."""
    text = single_spaced(INVISIBLE.sub("", unicodedata.normalize("NFKC", label)))
    text = FULL_STOP.sub("", fold(text, turkic=False).replace("ı", "i"))  # `I` may be either
    if NUMBER.fullmatch(number := ZERO_FRACTION.sub("", text).replace("−", "-")):
        return f"{Decimal(number).normalize() + 0:f}"
    return text


class Classes:
    def __init__(self, names: Iterable[str]) -> None:
        self.names = list(names)
        numbered = list(enumerate(self.names))
        self.numbers = {value_of(name): number for number, name in numbered}
        self.numbers |= {name: number for number, name in numbered}

    @classmethod
    def found_in(cls, labels: Iterable[str], job: Preparation) -> "Classes":
        """Each is named by its commonest spelling, or as a `start` model names it."""
        counts, place = Counter(labels), job.files["train"]
        commonest_last = sorted(counts, key=lambda label: (counts[label], label))
        names = {value_of(label): label for label in commonest_last}
        hint = "Check that the labels are where they are looked for (--columns TEXT LABEL)."
        if not 2 <= len(names) <= MAX_CLASSES:
            raise UserError(
                f"{place} has {len(names):,} classes, but needs from 2 to the limit of"
                f" {MAX_CLASSES:,}. {hint}"
            )
        longest = max(counts, key=len)
        if len(longest) > MAX_LABEL_LENGTH or 2 * len(names) > counts.total():
            raise UserError(
                f"{place}: labels such as '{longest[:40]}' are mostly used once, or are longer than"
                f" the limit of {MAX_LABEL_LENGTH} characters. {hint}"
            )
        theirs = job.start_facts.get("classes", [])
        if {value_of(name) for name in theirs} == names.keys():
            return cls(theirs)
        return cls(whole_number(names[value]) for value in sorted(names))

    def number(self, label: str) -> int:
        number = self.numbers.get(label)
        if number is None and (number := self.numbers.get(value_of(label))) is None:
            raise UserError(unknown("class", label, self.names))
        return number


@lru_cache(2)
def classes_of(side: Side) -> Classes:
    return Classes(side.classes)


def whole_number(label: str) -> str:
    """`1.0` → `1`; any other label stays."""
    return short if NUMBER.fullmatch(short := ZERO_FRACTION.sub("", label)) else label


class Examples(NamedTuple):
    items: Sequence[Any] | np.ndarray  # as the models will see them
    labels: np.ndarray
    digests: np.ndarray
    texts: Sequence[int] = ()  # if the items are words: both are numbers in a spool

    def select(self, rows: np.ndarray) -> "Examples":
        items = [self.items[row] for row in rows.tolist()]
        texts = [self.texts[row] for row in rows.tolist()] if self.texts else ()
        return Examples(items, self.labels[rows], self.digests[rows], texts)


def number_labels(labels: Sequence[str], classes: Classes, place: Path) -> np.ndarray:
    try:
        numbers = {label: classes.number(label) for label in dict.fromkeys(labels)}
    except UserError as error:
        raise UserError(f"{place}: {error} The training data decides them.") from None
    return np.array([numbers[label] for label in labels], np.int64)


def arrange(
    given: Mapping[str, Examples],
    classes: Classes,
    held_out: int,
    place: Path,
    likeness: Callable[[Examples], np.ndarray] = lambda examples: examples.digests,
) -> tuple[dict[str, Examples], dict[str, Any]]:
    """All three splits, and the facts of them. Training data is shuffled, by its content.

    `likeness` gives the training examples the digests by which they are grouped.
    """
    whole = given["train"].select(np.lexsort((given["train"].labels, given["train"].digests)))
    splits = {**given, "train": whole}
    if missing := [name for name in SPLITS if name not in given]:
        own_groups = groups.find_groups(likeness(whole)[:, None])
        drawn = groups.draw_splits(own_groups, whole.labels, missing, held_out)
        splits |= {name: whole.select(rows) for name, rows in drawn.items()}
        if not all(map(len, drawn.values())) or absent_classes(splits["train"], classes):
            raise UserError(
                f"{place}: {len(whole.labels):,} examples are too few, or too alike, to hold out"
                f" {' and '.join(missing)} data and still train on every class. In a class:"
                f" {groups.shortage(own_groups, missing, held_out)}"
            )
    sizes = np.bincount(splits["train"].labels, minlength=len(classes.names))
    facts = {
        "classes": classes.names,
        "class_prior": (sizes / sizes.sum()).tolist(),
        "dropped": {"held_out": len(whole.labels) - int(sizes.sum())},
        "absent_classes": {name: absent_classes(splits[name], classes) for name in SPLITS[1:]},
    }
    return {name: splits[name] for name in SPLITS}, facts


def sample(train: Examples, size: int | None, facts: dict[str, Any]) -> tuple[Examples, np.ndarray]:
    """So many training examples, inside any larger sample, and the rows of the others.

    It brings `facts` up to date.
    """
    if not size or size >= len(train.labels):
        return train, np.arange(0)
    rows = hold_out(len(train.labels), valid=size)
    kept = train.select(rows["valid"])
    counts = np.bincount(kept.labels, minlength=len(facts["classes"]))
    if not counts.all():
        name = facts["classes"][counts.argmin()]
        raise UserError(f"a train_size of {size:,} leaves no example of '{name}'. Raise it.")
    facts["class_prior"] = (counts / size).tolist()
    facts["dropped"] = facts.get("dropped", {}) | {"unsampled": len(train.labels) - size}
    return kept, rows["train"]


def absent_classes(examples: Examples, classes: Classes) -> list[str]:
    present = set(examples.labels.tolist())
    return [name for number, name in enumerate(classes.names) if number not in present]


def record_overlap(job: Preparation, splits: Mapping[str, Examples]) -> dict[str, Any]:
    held_out = {name: splits[name].digests[:, None, None] for name in SPLITS[1:]}
    return overlap.record(job.folder, splits["train"].digests, held_out, job.starts)


def preview_rows(labels: np.ndarray) -> list[int]:
    """Three, of different classes where there are as many."""
    firsts = np.unique(labels, return_index=True)[1].tolist()
    return list(dict.fromkeys([*firsts, *range(min(3, len(labels)))]))[:3]
