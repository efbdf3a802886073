"""Users' labelled text: a table, or a folder for each class with a file for each example."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from dualsl.errors import UserError
from dualsl.prepared import SPLITS
from dualsl.readers.columns import NAME, Columns, are_numbers
from dualsl.readers.folders import list_splits
from dualsl.readers.lines import MAX_DOCUMENT_BYTES, read_document
from dualsl.readers.opening import open_bytes
from dualsl.readers.tables import select_columns, text_rows
from dualsl.tasks.labelled import value_of

Rows = list[tuple[str, str]]  # text and label
UNLABELLED = "-1"  # in a column for which Hugging Face names the classes
MISSING = re.compile(r"(?i)nan?|n/a|<na>|null|none|#(n/a|name\?|(div/0|value|ref|num|null)!)")
TOTAL = re.compile(r"(?i)((grand )?totals?|sum):?")


def read_splits(settings: dict, files: dict[str, Path]) -> tuple[dict[str, Rows], dict[str, Any]]:
    """The splits that are given, without unlabelled rows, and the facts of reading them."""
    paths = {name: files[name] for name in SPLITS if name in files}
    listings = list_splits({name: path for name, path in paths.items() if path.is_dir()}, [".txt"])
    given = {
        name: [(read_text(path), label) for path, label in listing.examples]
        for name, listing in listings.items()
    }
    facts: dict[str, Any] = {"passed_over": sum(own.passed_over for own in listings.values())}
    columns, class_names = Columns(settings["columns"]), list[str]()
    for name, path in paths.items():
        if not path.is_dir():
            table = select_columns(path, columns)
            given[name] = list(text_rows(path, table, MAX_DOCUMENT_BYTES))
            if name == "train":
                facts["columns"], class_names = table.names, list(table.class_names)
            if columns.positions:
                refuse_header(path, given[name], table.names)
            # A test set's numbers mean what the training set's do, unless they are its names.
            inherited = [] if are_numbers(class_names) else class_names
            rows = without_gaps(given[name])
            if name != "train" and not class_names and are_numbers(y for _, y in given["train"]):
                withheld = UNLABELLED if table.class_names else ""  # numbers, as in training
                given[name] = [(text, "" if label == withheld else label) for text, label in rows]
            else:
                given[name] = named(path, rows, table.class_names or inherited)

    facts["unlabelled"] = {name: sum(not y for _, y in rows) for name, rows in given.items()}
    for name, rows in given.items():
        if facts["unlabelled"][name] == len(rows):
            raise UserError(
                f"{paths[name]}: no row has a label."
                + " Hugging Face writes −1 where it is withheld." * bool(class_names)
                + " Leave this file out; a split without one is held out of the training data."
                * (name != "train")
            )
        if not any(text for text, _ in rows):
            raise UserError(f"{paths.get(name, paths['train'])}: every text is blank.")
        given[name] = [(text, label) for text, label in rows if label]
    facts["blank"] = sum(not text for text, _ in given["train"])
    given["train"] = [(text, label) for text, label in given["train"] if text]
    return given, facts


def without_gaps(rows: Rows) -> Rows:
    """Without a spreadsheet's last row of totals, and with missing labels blank.

    `NA` can be a class, but not among numbers.
    """
    labels = Counter(label for _, label in rows)
    if TOTAL.fullmatch(rows[-1][0]) and labels[rows[-1][1]] == 1 and are_numbers(rows[-1][1:]):
        rows = rows[:-1]
    missing = set(filter(MISSING.fullmatch, labels))
    if missing and not are_numbers(labels.keys() - missing):
        missing = {label for label in missing if label.startswith("#")}
    return [(text, "" if label in missing else label) for text, label in rows] if missing else rows


def named(path: Path, rows: Rows, class_names: Sequence[str]) -> Rows:
    """With names in place of Hugging Face's numbers."""
    if not class_names:
        return rows
    names = {str(number): name for number, name in enumerate(class_names)} | {UNLABELLED: ""}
    labels = {label: names.get(value_of(label), label) for label in {y for _, y in rows}}
    for label in set(labels.values()) - {"", *class_names}:
        if are_numbers([label]):
            raise UserError(f"{path} has the label {label}, but only {len(class_names)} classes.")
    return [(text, labels[label]) for text, label in rows]


def refuse_header(path: Path, rows: Rows, names: list[str]) -> None:
    """Columns by position do not skip an unknown header, which would become a class."""
    (text, label), others = rows[0], {label for _, label in rows[1:]}
    unique = label not in others and 2 * len(others) < len(rows)
    if are_numbers(names) and unique and NAME.fullmatch(text) and not are_numbers([label]):
        raise UserError(
            f"{path}: its first row, '{text}' and '{label}', looks like a header."
            " Give --columns (data.columns) those names in place of numbers."
        )


def read_text(path: Path) -> str:
    with open_bytes(path) as file:
        return read_document(file, str(path))
