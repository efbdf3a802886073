"""Users' labelled examples: their classes, and splits that share no example. No torch."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

from dualsl.errors import UserError, unknown
from dualsl.files import files_under
from dualsl.prepared import SPLITS, lot
from dualsl.readers.lines import tidy

MAX_CLASSES = 1000
MAX_LABEL_LENGTH = 100

Item = TypeVar("Item")
Examples = list[tuple[Item, str]]


def class_folders(path: Path, endings: Iterable[str]) -> tuple[Examples[Path], int]:
    """The files under each class's folder, and how many others were passed over."""
    if not path.is_dir():
        raise UserError(f"{path} must be a folder that holds a folder for each class.")
    files = [(file, file.relative_to(path).parts) for file in files_under(path)]
    examples = [
        (file, tidy(parts[0]))
        for file, parts in files
        if parts[1:] and file.suffix.lower() in endings
    ]
    names = {parts[0] for _, parts in files if parts[1:]}
    if {"train", "test"} <= set(map(str.lower, names)):
        raise UserError(
            f"{path} holds splits, not classes. Name each: {path / 'train'}, and so on."
        )
    empty = sorted(names - {file.relative_to(path).parts[0] for file, _ in examples})
    if empty or not examples:
        place = path / empty[0] if empty else path
        raise UserError(
            f"{place}: expected a folder for each class, with files that end in"
            f" {', '.join(endings)}, but found none."
        )
    return examples, len(files) - len(examples)


def key_of(label: str) -> str:
    return unicodedata.normalize("NFKC", tidy(label)).casefold().removesuffix(".")


class Classes:
    """Labels that differ only in letter case, width or a final full stop are one class."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = list(names)
        self.numbers = {key_of(name): number for number, name in enumerate(self.names)}

    @classmethod
    def found_in(cls, labels: Iterable[str], place: Path) -> "Classes":
        counts = Counter(labels)
        commonest_last = sorted(counts, key=lambda label: (counts[label], label))
        names = {key_of(label): label for label in commonest_last}
        hint = "Check that the labels are where they are looked for (--columns TEXT LABEL)."
        if not 2 <= len(names) <= MAX_CLASSES:
            raise UserError(
                f"{place} has {len(names):,} classes, but needs from 2 to the limit of"
                f" {MAX_CLASSES:,}. {hint}"
            )
        if (
            len(longest := max(counts, key=len)) > MAX_LABEL_LENGTH
            or 2 * len(names) > counts.total()
        ):
            raise UserError(
                f"{place}: labels such as '{longest[:40]}' are mostly used once, or are longer than"
                f" the limit of {MAX_LABEL_LENGTH} characters. {hint}"
            )
        return cls(names[key] for key in sorted(names))

    def number(self, label: str) -> int:
        if (key := key_of(label)) not in self.numbers:
            raise UserError(unknown("class", label, self.names))
        return self.numbers[key]


def arrange(
    given: dict[str, Examples[Item]],
    files: dict[str, Path],
    classes: Classes,
    held_out: int,
    content: Callable[[Item], bytes],
) -> tuple[dict[str, list[tuple[Item, int]]], dict[str, Any]]:
    """All three splits with numbered labels, and the facts of them. Training data is shuffled.

    A missing split takes a tenth of each class, up to `held_out` in all. The draw and the shuffle
    go by content, so reordering the files changes neither.
    """
    splits = {}
    for name, examples in given.items():
        try:
            splits[name] = [
                (lot(content(item)), classes.number(label), item) for item, label in examples
            ]
        except UserError as error:
            raise UserError(f"{files[name]}: {error} The training data decides them.") from None
    train = sorted(splits["train"], key=lambda example: example[:2])
    sizes = Counter(label for _, label, _ in train)
    share, taken = min(0.1, held_out / len(train)), set()
    for name in [name for name in SPLITS if name not in splits]:
        splits[name], places = [], {label: round(share * size) for label, size in sizes.items()}
        for key, label, item in train:
            if places[label] and key not in taken:
                places[label] -= 1
                taken.add(key)
                splits[name].append((key, label, item))
    splits["train"] = [example for example in train if example[0] not in taken]
    sizes = Counter(label for _, label, _ in splits["train"])
    if not all(splits.values()) or len(sizes) < len(classes.names):
        raise UserError(
            f"{files['train']}: {len(train):,} examples are too few, or too alike, to hold out"
            " validation and test sets and still train on every class."
        )
    trained_on = {key for key, _, _ in splits["train"]}
    facts = {
        "classes": classes.names,
        "class_prior": [sizes[label] / sizes.total() for label in range(len(classes.names))],
        "dropped": {"held_out": len(train) - sizes.total()},
        "overlap": {
            name: sum(key in trained_on for key, _, _ in splits[name]) for name in SPLITS[1:]
        },
    }
    return {name: [(item, label) for _, label, item in splits[name]] for name in SPLITS}, facts
