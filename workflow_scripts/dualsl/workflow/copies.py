"""The copies of a result. Large files are hard links to one file, so they take their space once."""

import os
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from dualsl.digests import digest_json, has_digest
from dualsl.errors import UserError
from dualsl.files import is_linked, link_or_copy, read_json, write_json
from dualsl.workflow.spec import RECORD, Record


def pool_of(results: str | Path) -> Path:
    """It holds a link to each large file, named by its digest."""
    return Path(results, "checkpoints", "files")


def share(path: Path, digest: str, pool: Path) -> None:
    """Makes a new file one with any other of that content. A write would reach all, so none may."""
    if not is_linked(path):
        return
    pool.mkdir(exist_ok=True)
    source, target = (
        (pool / digest, path) if has_digest(pool / digest, digest) else (path, pool / digest)
    )
    with suppress(OSError):
        if not (target.exists() and target.samefile(source)):
            os.link(source, draft := pool / f"{digest}.{os.getpid()}")
            draft.replace(target)
        path.chmod(path.stat().st_mode & 0o555)


def checksum_of(record: Record) -> str:
    """Of its fields' names, and of all their values that decide anything."""
    deciding = ("step", "code", "inputs", "settings", "digest", "files", "read", "parts", "scales")
    names = sorted(record.keys() - {"checksum"})
    return digest_json([names, [record.get(name) for name in deciding]])[:16]


def read_record(folder: Path) -> Record | None:
    """None if it is missing or damaged."""
    try:
        record = read_json(folder / RECORD)
        if "checksum" in record and checksum_of(record) != record["checksum"]:
            return None
        needed = {"step", "code", "inputs", "settings", *["checksum"] * ("files" in record)}
        return record if needed <= record.keys() else None
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return None


def is_whole(folder: Path, files: Mapping[str, str]) -> bool:
    return all(has_digest(folder / name, digest) for name, digest in files.items())


def good_files(record: Record, folders: Iterable[Path], pool: Path) -> dict[str, Path] | None:
    """An undamaged copy of each of a result's files, if there is one of every file."""
    found, folders = {}, list(folders)
    for name, digest in record["files"].items():
        copies = [*(folder / name for folder in folders), pool / digest]
        if not (copy := next((path for path in copies if has_digest(path, digest)), None)):
            return None
        found[name] = copy
    return found


def assemble(record: Record, files: Mapping[str, Path], draft: Path, target: Path) -> None:
    """By rename, so that no part of a result is ever taken for the whole."""
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    for name, source in files.items():
        (draft / name).parent.mkdir(parents=True, exist_ok=True)
        link_or_copy(source, draft / name)
    write_json(draft / RECORD, record)
    shutil.rmtree(target, ignore_errors=True)
    target.parent.mkdir(parents=True, exist_ok=True)
    draft.rename(target)


def damaged(path: Path) -> UserError:
    return UserError(f"{path} is damaged or missing. Run the same command again, which mends it.")
