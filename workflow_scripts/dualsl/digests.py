"""SHA-256 digests of files and folders, remembered so that unchanged ones are not read again."""

import hashlib
import json
import os
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from stat import S_ISDIR
from typing import Any

from dualsl.files import names_under

MEMORY = Path(".snakemake/dualsl/digests.json")
MOST_REMEMBERED = 50_000
SETTLING_NS = 2 * 10**9  # a file that changed this recently could change again within one tick


def digest_file(path: Path | str) -> str:
    with open(path, "rb") as file:  # noqa: PTH123
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest_json(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def signature(path: Path | str) -> tuple[str, int]:
    """What any write to a file or folder changes, and when that last happened.

    A program can keep a file's size and its time of modification, but not its time of change.
    """
    stat = os.stat(path)  # noqa: PTH116
    if not S_ISDIR(stat.st_mode):
        return (
            f"{stat.st_ino} {stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}",
            stat.st_ctime_ns,
        )
    files = {name: signature(f"{path}/{name}") for name in names_under(Path(path))}
    return digest_json(files), max((changed for _, changed in files.values()), default=0)


def digest_path(path: Path) -> str:
    """Of a file's content, or of a folder's files and their names within it."""
    (key, changed), known = signature(path), remembered()
    if key in known:
        return known[key]
    settled = time.time_ns() - changed > SETTLING_NS
    if path.is_dir():
        digest = digest_json({name: digest_file(f"{path}/{name}") for name in names_under(path)})
    else:
        digest = digest_file(path)
    if settled:
        known[key] = digest
    return digest


def has_digest(path: Path, digest: str) -> bool:
    try:
        return digest_path(path) == digest
    except OSError:
        return False


@cache
def remembered() -> dict[str, str]:
    return read_memory()


def read_memory() -> dict[str, str]:
    try:
        return dict(json.loads(MEMORY.read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def save_remembered() -> None:
    """Beside those that other processes have saved meanwhile."""
    newest = dict(list((read_memory() | remembered()).items())[-MOST_REMEMBERED:])
    with suppress(OSError):  # it only saves time
        MEMORY.parent.mkdir(parents=True, exist_ok=True)
        (draft := MEMORY.with_suffix(f".{os.getpid()}")).write_text(json.dumps(newest))
        draft.replace(MEMORY)


def forget() -> None:
    """After a file was found damaged although nothing had written to it."""
    remembered().clear()
    MEMORY.unlink(missing_ok=True)
