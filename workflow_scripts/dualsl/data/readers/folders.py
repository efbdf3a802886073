"""A folder for each class, perhaps inside a folder for each split."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from dualsl.data.readers.lines import single_spaced
from dualsl.errors import UserError
from dualsl.files import files_under

SPLIT_WORDS = {
    **dict.fromkeys(["train", "training", "trainval", "trn"], "train"),
    **dict.fromkeys(["val", "valid", "validation", "validate", "dev", "development"], "valid"),
    **dict.fromkeys(["eval", "evaluation", "test", "testing", "tests", "tst", "holdout"], "test"),
}
UNLABELLED = ("unsup", "unlabeled", "unlabelled")  # folders that are no class

Files = list[tuple[Path, tuple[str, ...]]]  # each with the parts that lead to it from some folder


class Listing(NamedTuple):
    examples: list[tuple[Path, str]]  # each with its label
    passed_over: int  # other files


def list_splits(given: Mapping[str, Path], endings: Sequence[str]) -> dict[str, Listing]:
    """Splits that are given win over those that the training folder holds."""
    listings: dict[str, Listing] = {}
    for name, path in sorted(given.items(), key=lambda item: item[0] != "train"):
        if not path.is_dir():
            raise UserError(f"{path} must be a folder that holds a folder for each class.")
        depth = len(path.parts)
        files = [(file, file.parts[depth:]) for file in files_under(path)]
        path, files = unwrapped(path, files, endings)
        wanted = [parts for file, parts in files if file.suffix.lower() in endings]
        if not (inner := split_folders(path, wanted)):
            refuse_ambiguous(path, wanted)
            found = {name: class_files(path, files, endings)}
        elif name not in inner:
            raise UserError(f"{path} holds splits, not classes. Name the folder of one split.")
        else:
            found = {
                split: class_files(path / folder, within(folder, files), endings)
                for split, folder in inner.items()
                if split == name or (name == "train" and split not in given)
            }
        listings |= {split: Listing(examples, 0) for split, examples in found.items()}
        listings[name] = Listing(found[name], len(files) - sum(map(len, found.values())))
    return listings


def within(folder: str, files: Files) -> Files:
    return [(file, parts[1:]) for file, parts in files if parts[0] == folder]


def unwrapped(path: Path, files: Files, endings: Sequence[str]) -> tuple[Path, Files]:
    """Past a folder that only wraps the others, as unpacking an archive leaves one."""
    wanted = [parts for file, parts in files if file.suffix.lower() in endings]
    if len({parts[0] for parts in wanted}) != 1 or not all(parts[2:] for parts in wanted):
        return path, files
    return unwrapped(path / wanted[0][0], within(wanted[0][0], files), endings)


def refuse_ambiguous(path: Path, files: list[tuple[str, ...]]) -> None:
    """Where what would be taken for classes may be splits, or may hold splits or masks."""
    inner: dict[str, set[str]] = {parts[0]: set() for parts in files if parts[1:]}
    for parts in files:
        if parts[2:]:
            inner[parts[0]].add(parts[1])
    for folder, names in sorted(inner.items()):
        alike = len(inner) <= 3 and all(others == names for others in inner.values())
        not_examples = any(name.lower() in (*SPLIT_WORDS, "mask", "masks") for name in names)
        if len(names) > 1 and (alike or not_examples or split_named(folder) == "train"):
            raise UserError(
                f"{path}: it is not clear whether the classes are {listed(inner)} or"
                f" {listed(names)}. Name a folder for each split with --train, --valid and --test,"
                " in which each class has a folder that holds its examples directly."
            )


def listed(names: Iterable[str]) -> str:
    return ", ".join(sorted(names)[:5])


def split_named(folder: str) -> str | None:
    """As in `Training`, `seg_test`, `val2017` or `trainSet`."""
    words = re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", folder).lower())
    splits = {SPLIT_WORDS.get(re.sub("(set|data|images)$", "", word)) for word in words} - {None}
    return splits.pop() if len(splits) == 1 else None


def split_folders(path: Path, files: list[tuple[str, ...]]) -> dict[str, str]:
    """Each split's folder, or nothing if the folders are classes: a train is a vehicle too."""
    folders = {parts[0]: split_named(parts[0]) for parts in files if parts[1:]}
    named = {folder: split for folder, split in folders.items() if split}
    with_classes = sorted(named.keys() & {parts[0] for parts in files if parts[2:]})
    if len(named) > 1 and not with_classes and all(name.lower() in SPLIT_WORDS for name in folders):
        raise UserError(f"{path} holds splits, but they hold no folder for each class.")
    if len(named) < min(2, len(folders)):
        return {}
    splits = [named[folder] for folder in with_classes]
    if splits.count("test") == 2 and "valid" not in splits:  # `eval` beside `test`
        splits = [
            "valid" if "eval" in folder_name.lower() else named[folder_name]
            for folder_name in with_classes
        ]
    if len(set(splits)) < len(splits):
        raise UserError(
            f"{path} holds splits, but which of {', '.join(with_classes)} is which is not clear."
            " Name their folders with --train, --valid and --test."
        )
    return dict(zip(splits, with_classes, strict=True))


def class_files(path: Path, files: Files, endings: Sequence[str]) -> list[tuple[Path, str]]:
    path, files = unwrapped(path, files, endings)
    inside = [
        (file, parts[0])
        for file, parts in files
        if parts[1:] and parts[0].lower() not in UNLABELLED
    ]
    examples = [(file, folder) for file, folder in inside if file.suffix.lower() in endings]
    empty = sorted({folder for _, folder in inside} - {folder for _, folder in examples})
    if empty or not examples:
        raise UserError(
            f"{path / empty[0] if empty else path}: expected a folder for each class, with files"
            f" that end in {', '.join(endings)}, but found none."
        )
    return [(file, single_spaced(folder)) for file, folder in examples]
