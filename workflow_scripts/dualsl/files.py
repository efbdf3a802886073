"""Digests, and the small files that steps pass to each other."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from dualsl.errors import UserError

FORMAT = 1  # of specs, prepared data, checkpoints and job results


def digest_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest_json(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def digest_folder(folder: Path) -> str:
    return digest_json({path.name: digest_file(path) for path in folder.iterdir()})


def write_json(path: Path, fields: dict[str, Any]) -> None:
    text = json.dumps({"format": FORMAT, **fields}, indent=1, ensure_ascii=False)
    path.write_text(text + "\n", encoding="utf-8")


def read_json(path: Path) -> dict[str, Any]:
    fields: dict[str, Any] = json.loads(path.read_bytes())
    check_format(path, fields.pop("format"))
    return fields


def check_format(path: Path, version: int) -> None:
    if version != FORMAT:
        raise UserError(f"{path} has format {version}, but this dualsl reads {FORMAT}. Upgrade it.")


def write_lines(path: Path, lines: Iterable[str]) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(f"{line}\n" for line in lines)


def read_lines(path: Path) -> list[str]:
    """The lines that `write_lines` wrote."""
    return path.read_bytes().decode().split("\n")[:-1]
