"""The small files that steps pass to each other."""

import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from dualsl.errors import UserError

# Of specs, prepared data, checkpoints, job results and finished models. Every earlier one is read.
FORMAT = 2
OWN_DATA = "own data"  # starts the label of users' files, which the paper has no figures for
MODEL = "model.json"  # describes a finished model's folder
SECOND_MEMBERS = "second"  # in the folder of an ensemble: its further weights
LINKED_ENDINGS = (".safetensors", ".npy")
LINKED_FROM_BYTES = 2**20  # smaller files are copied, so that one copy can restore another


def names_under(folder: Path) -> Iterator[str]:
    """Its files' paths within it: in order of name, through links, without what is hidden."""
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        prefix = "" if (inner := os.path.relpath(parent, folder)) == "." else f"{inner}/"
        yield from (prefix + name for name in sorted(names) if not name.startswith("."))


def files_under(folder: Path) -> Iterator[Path]:
    return (folder / name for name in names_under(folder))


def is_linked(path: Path) -> bool:
    return path.suffix in LINKED_ENDINGS or path.stat().st_size >= LINKED_FROM_BYTES


def link_or_copy(source: Path, target: Path) -> None:
    with suppress(OSError):  # some file systems have no links
        if is_linked(source):
            return os.link(source, target)
    shutil.copyfile(source, target)


def link_tree(source: Path, target: Path) -> None:
    """Nothing, if there is no such folder."""
    for name in names_under(source):
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        link_or_copy(source / name, target / name)


def write_json(path: Path, fields: dict[str, Any]) -> None:
    text = json.dumps({"format": FORMAT, **fields}, indent=1, ensure_ascii=False)
    path.write_text(text + "\n", encoding="utf-8")


def as_csv_text(text: str) -> str:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text


def read_json(path: Path) -> dict[str, Any]:
    fields: dict[str, Any] = json.loads(path.read_bytes())
    check_format(path, fields.pop("format"))
    return fields


def read_model_description(folder: Path) -> dict[str, Any]:
    try:
        read_json(folder / "data.json")
        return read_json(folder / MODEL)
    except (OSError, ValueError, KeyError, AttributeError):
        raise UserError(
            f"{folder} is not a finished model: it needs a whole {MODEL} and data.json."
            " Models are the folders in results/PRESET/models/EXPERIMENT/."
        ) from None


def check_format(path: Path, version: int) -> None:
    if version not in range(1, FORMAT + 1):
        raise UserError(
            f"{path} has format {version}, but this dualsl reads up to {FORMAT}. Upgrade it."
        )


def write_lines(path: Path, lines: Iterable[str]) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(f"{line}\n" for line in lines)


def read_lines(path: Path) -> list[str]:
    """The lines that `write_lines` wrote."""
    return path.read_bytes().decode().split("\n")[:-1]
