"""Users' labelled text: a table, or a folder for each class with a file for each example."""

from pathlib import Path
from typing import Any

from dualsl.errors import UserError
from dualsl.prepared import SPLITS
from dualsl.readers.lines import MAX_DOCUMENT_BYTES, read_document
from dualsl.readers.opening import open_bytes
from dualsl.readers.tables import Columns, read_table
from dualsl.tasks import labelled

TEXT_NAMES = ("text", "review", "sentence", "content", "comment", "document", "message", "x")
LABEL_NAMES = ("label", "class", "sentiment", "category", "target", "y")


def read_splits(settings: dict, files: dict[str, Path]) -> tuple[dict, dict[str, Any]]:
    columns = Columns((TEXT_NAMES, LABEL_NAMES), settings["columns"])
    given, passed_over = {}, 0
    for name in (name for name in SPLITS if name in files):
        if files[name].is_dir():
            paths, others = labelled.class_folders(files[name], [".txt"])
            given[name] = [(read_text(path), label) for path, label in paths]
            passed_over += others
        else:
            given[name] = list(read_table(files[name], columns, MAX_DOCUMENT_BYTES))
        if name != "train" and (text := next((x for x, y in given[name] if not y), None)):
            raise UserError(f"{files[name]}: '{text[:40]}' has no label.")
    found, given["train"] = len(given["train"]), list(filter(all, given["train"]))
    classes = labelled.Classes.found_in((label for _, label in given["train"]), files["train"])
    splits, facts = labelled.arrange(given, files, classes, settings["held_out"], str.encode)
    facts["dropped"]["blank"] = found - len(given["train"])
    return splits, facts | {"passed_over": passed_over}


def read_text(path: Path) -> str:
    with open_bytes(path) as file:
        return read_document(file, str(path))
