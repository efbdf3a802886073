"""Digests, and the small files that steps pass to each other."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from dualsl.errors import UserError

# Of specs, prepared data, checkpoints, job results and finished models. Every earlier one is read.
FORMAT = 2
OWN_DATA = "own data"  # starts the label of users' files, which the paper has no figures for
MODEL = "model.json"  # describes a finished model's folder
LARGEST_DIGESTED = 100 * 2**20  # bytes; reading more would slow every start


def digest_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest_json(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def digest_folder(folder: Path) -> str:
    return digest_json({path.name: digest_file(path) for path in folder.iterdir()})


def is_digested(path: Path) -> bool:
    return not path.is_dir() and path.stat().st_size <= LARGEST_DIGESTED


def stamp(path: Path) -> str:
    """Changes when the file or folder does: its digest or, for much data, its sizes and times."""
    if is_digested(path):
        return digest_file(path)
    stats = (
        (str(member), member.stat()) for member in (files_under(path) if path.is_dir() else [path])
    )
    return digest_json(sorted((name, stat.st_size, stat.st_mtime_ns) for name, stat in stats))


def files_under(folder: Path) -> Iterator[Path]:
    """In order of name, through links, without what is hidden."""
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        yield from (Path(parent, name) for name in sorted(names) if not name.startswith("."))


def write_json(path: Path, fields: dict[str, Any]) -> None:
    text = json.dumps({"format": FORMAT, **fields}, indent=1, ensure_ascii=False)
    path.write_text(text + "\n", encoding="utf-8")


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
