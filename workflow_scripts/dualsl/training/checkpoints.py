"""The two newest checkpoints of a run, written by rename and checked when read."""

import io
import logging
import os
import zipfile
from pathlib import Path
from typing import Any

import torch

from dualsl.files import FORMAT, check_format

log = logging.getLogger(__name__)


def newest_first(folder: Path) -> list[Path]:
    return sorted(folder.glob("step-*.pt"), reverse=True)


def save(folder: Path, step: int, state: dict[str, Any]) -> None:
    # Through memory, because torch's own writer hides the cause of a failed write.
    contents = io.BytesIO()
    torch.save({"format": FORMAT, **state}, contents)
    partial = folder / "checkpoint.partial"
    try:
        with partial.open("wb") as file:
            file.write(contents.getbuffer())
            file.flush()
            os.fsync(file.fileno())
        partial.replace(folder / f"step-{step:012}.pt")
    finally:
        partial.unlink(missing_ok=True)
    for old in newest_first(folder)[2:]:
        old.unlink()


def load(folder: Path) -> dict[str, Any] | None:
    """The newest checkpoint that is whole."""
    for path in newest_first(folder):
        if is_whole(path):
            state: dict[str, Any] = torch.load(path, map_location="cpu", weights_only=True)
            check_format(path, state["format"])
            return state
        log.warning("%s is damaged: going back to the checkpoint before it", path)
        path.unlink(missing_ok=True)
    return None


def is_whole(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.testzip() is None
    except (zipfile.BadZipFile, FileNotFoundError, EOFError, ValueError, NotImplementedError):
        return False
