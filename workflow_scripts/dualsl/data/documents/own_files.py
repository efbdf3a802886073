"""Users' labelled text: a table, or a folder for each class with a file for each example."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from dualsl.data.labelled import value_of
from dualsl.data.prepared import SPLITS
from dualsl.data.readers.column_choice import NAME, Columns, Selection, are_numbers
from dualsl.data.readers.folders import list_splits
from dualsl.data.readers.lines import MAX_DOCUMENT_BYTES, read_document
from dualsl.data.readers.opening import open_bytes
from dualsl.data.readers.tables import select_columns, text_rows
from dualsl.data.spool import Spool
from dualsl.errors import UserError

Rows = list[tuple[int, str]]  # the text's number in the spool, and the label
UNLABELLED = "-1"  # in a column for which Hugging Face names the classes
MISSING = re.compile(r"(?i)nan?|n/a|<na>|null|none|#(n/a|name\?|(div/0|value|ref|num|null)!)")
TOTAL = re.compile(r"(?i)((grand )?totals?|sum):?")


def read_splits(
    files: dict[str, Path], columns: list[str] | None, spool: Spool
) -> tuple[dict[str, Rows], dict[str, Any]]:
    """The splits that are given, without unlabelled rows, and the facts of reading them."""
    paths = {name: files[name] for name in SPLITS if name in files}
    listings = list_splits({name: path for name, path in paths.items() if path.is_dir()}, [".txt"])
    given = {
        name: [(spool.add(read_text(path)), label) for path, label in listing.examples]
        for name, listing in listings.items()
    }
    facts: dict[str, Any] = {
        "passed_over": sum(listing.passed_over for listing in listings.values())
    }
    tables = {
        name: select_columns(path, Columns(columns))
        for name, path in paths.items()
        if not path.is_dir()
    }
    for name, table in tables.items():
        cells = text_rows(paths[name], table, MAX_DOCUMENT_BYTES)
        rows = [(spool.add(text), label) for text, label in cells]
        if Columns(columns).positions:
            refuse_header(paths[name], rows, table.names, spool)
        class_names = class_names_for(table, tables.get("train"), given.get("train", []))
        given[name] = named(paths[name], without_gaps(rows, spool), class_names)
        refuse_empty(paths[name], given[name], withheld=bool(class_names))
    facts["columns"] = tables["train"].names if "train" in tables else []
    facts["unlabelled"] = {name: sum(not y for _, y in rows) for name, rows in given.items()}
    given = {name: [(x, y) for x, y in rows if y] for name, rows in given.items()}
    if "train" in given:
        facts["blank"] = sum(not text for text, _ in given["train"])
        given["train"] = [(text, label) for text, label in given["train"] if text]
    return given, facts


def class_names_for(table: Selection, train: Selection | None, trained: Rows) -> Sequence[str]:
    """What the table's numbers stand for, in the terms of the training data."""
    theirs = train.class_names if train else ()
    if not table.class_names:  # its numbers mean the same, unless they are those very names
        return () if are_numbers(theirs) else theirs
    if trained and not theirs and are_numbers(label for _, label in trained):
        return [str(number) for number in range(len(table.class_names))]
    return table.class_names


def refuse_empty(path: Path, rows: Rows, withheld: bool) -> None:
    if not any(text for text, _ in rows):
        raise UserError(f"{path}: every text is blank.")
    if not any(label for _, label in rows):
        cause = " Hugging Face writes −1 where it is withheld." if withheld else ""
        raise UserError(
            f"{path}: no row has a label.{cause} A validation or test set that you leave out is"
            " held out of the training data."
        )


def without_gaps(rows: Rows, spool: Spool) -> Rows:
    """Without a spreadsheet's last row of totals, and with missing labels blank.

    `NA` can be a class, but not among numbers.
    """
    labels, (last, total) = Counter(label for _, label in rows), rows[-1]
    if TOTAL.fullmatch(spool.text(last)) and labels[total] == 1 and are_numbers([total]):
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


def refuse_header(path: Path, rows: Rows, names: list[str], spool: Spool) -> None:
    """Columns by position do not skip an unknown header, which would become a class."""
    text, label, others = spool.text(rows[0][0]), rows[0][1], {label for _, label in rows[1:]}
    unique = label not in others and 2 * len(others) < len(rows)
    if are_numbers(names) and unique and NAME.fullmatch(text) and not are_numbers([label]):
        raise UserError(
            f"{path}: its first row, '{text}' and '{label}', looks like a header."
            " Give --columns (data.columns) those names in place of numbers."
        )


def read_text(path: Path) -> str:
    with open_bytes(path) as file:
        return read_document(file, str(path))
