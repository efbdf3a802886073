"""Whether a finished model's files are as they were written."""

import hashlib
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from dualsl.digests import digest_file
from dualsl.errors import UserError
from dualsl.files import FORMAT

LENGTH_BYTES = 8  # with which a safetensors file gives the length of its header


def with_checksum(save: Callable[..., bytes], weights: dict[str, Any]) -> bytes:
    """A safetensors file that holds its own checksum, so that it can be checked anywhere."""
    plain = memoryview(save(weights))
    start = LENGTH_BYTES + int.from_bytes(plain[:LENGTH_BYTES], "little")
    about = {"format": FORMAT, "sha256": hashlib.sha256(plain[start:]).hexdigest()}
    return save(weights, {"dualsl": json.dumps(about)})  # one key, since their order is random


def check_weights(path: Path) -> None:
    """Files that have no checksum, such as those of format 1, only need a whole header."""
    try:
        with path.open("rb") as file:
            length = min(int.from_bytes(file.read(LENGTH_BYTES), "little"), path.stat().st_size)
            about = json.loads(file.read(length)).get("__metadata__", {}).get("dualsl")
            digest = hashlib.sha256()
            while about and (block := file.read(2**20)):
                digest.update(block)
        if not about or json.loads(about)["sha256"] == digest.hexdigest():
            return
    except (OSError, ValueError, LookupError, AttributeError):
        pass
    raise damaged(path.parent, f"{path.name} is not as it was written.")


def check_vocabularies(folder: Path, about: dict[str, Any]) -> None:
    """And the dictionaries and pretrained models. `about` is the model's description."""
    for name, digest in about.get("digests", {}).items():
        path = folder / name
        checked_later = path.parent == folder and path.suffix == ".safetensors"
        is_inside = not Path(name).is_absolute() and ".." not in path.relative_to(folder).parts
        if not (checked_later or (is_inside and path.is_file() and digest_file(path) == digest)):
            raise damaged(folder, f"{name} is not as it was written.")


def damaged(folder: Path, cause: str) -> UserError:
    return UserError(
        f"{folder} is damaged: {cause} In its project, `dualsl run` makes it again;"
        " elsewhere, copy the whole folder again."
    )
