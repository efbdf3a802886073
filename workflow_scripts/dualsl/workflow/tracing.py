"""The files that a user's own task reads as it runs, which no reading of its code could foresee."""

import os
import site
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.util import source_from_cache
from pathlib import Path

from dualsl.digests import digest_json, digest_path
from dualsl.errors import UserError
from dualsl.import_paths import PACKAGE
from dualsl.workflow.fingerprint import Code

SYSTEM = ("/proc", "/sys", "/dev", "/etc", "/usr", "/lib", "/lib64", "/run", "/System")
EVENTS = {"open", "os.scandir", "os.listdir"}

_listeners: list[Callable[[str, int], None]] = []


def digest_read(path: str, code: Code) -> str | None:
    """Of a module's code, a folder's names, or any other file's content. None if it is gone."""
    file = Path(path).absolute()
    try:
        if file.is_dir():
            names = (entry.name for entry in file.iterdir())
            return digest_json(sorted(name for name in names if not name.startswith((".", "__"))))
        if not file.is_file():  # such as a pipe
            return None
        if file.suffix == ".py":
            with suppress(UserError):
                return digest_json(
                    sorted(map(sorted, code.digests_from(code.whole(file)).values()))
                )
        return digest_path(file)
    except OSError:
        return None


def changed_files(read: dict[str, str], code: Code) -> list[str]:
    return [path for path, digest in read.items() if digest_read(path, code) != digest]


@contextmanager
def tracing(note: Callable[[str, str], None], known: Iterable[str]) -> Iterator[None]:
    """Calls `note(path, digest)` for each file that Python opens to read, modules included,
    and for each folder that it lists.

    Left out are installed packages, the system's files, hidden folders in the home folder (which
    are caches), what the job itself wrote, and the `known` paths.
    """
    here, code = Path.cwd(), Code()
    installed = [sys.prefix, sys.base_prefix, *site.getsitepackages(), site.getusersitepackages()]
    outside = [
        folder for folder in map(Path, [*SYSTEM, *installed]) if not here.is_relative_to(folder)
    ]
    ignored = [*outside, PACKAGE, *(Path(os.path.abspath(path)) for path in known)]  # noqa: PTH100
    seen: set[Path] = set()

    def opened(name: str, flags: int) -> None:
        if name.endswith(".pyc") and "__pycache__" in name:
            name = source_from_cache(name)
        path = Path(os.path.abspath(name))  # noqa: PTH100
        if path in seen or any(map(path.is_relative_to, ignored)):
            return
        seen.add(path)
        cached = str(path).startswith(f"{Path.home()}/.") and not path.is_relative_to(here)
        written = flags & (os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND)
        searched = path == here or path in (
            Path(entry).absolute() for entry in sys.path
        )  # for modules
        if not (written or cached or searched):
            near = path.parts[:2] == here.parts[:2]  # so that it can move with the project
            name = os.path.relpath(path) if near else str(path)
            if digest := digest_read(name, code):
                note(name, digest)

    listen_once()
    _listeners.append(opened)
    try:
        yield
    finally:
        _listeners.clear()


@cache
def listen_once() -> None:
    """Python cannot remove an audit hook, so one serves every job of the process."""

    def hook(event: str, arguments: tuple) -> None:
        if event in EVENTS and _listeners and not isinstance(arguments[0], int | None):
            listener = _listeners.pop()  # it opens files too
            try:
                listener(
                    os.fsdecode(arguments[0]), arguments[2] if event == "open" else os.O_RDONLY
                )
            finally:
                _listeners.append(listener)

    sys.addaudithook(hook)
