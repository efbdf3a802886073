"""Checkpoints and finished results, kept under a digest of all that they depend on.

Snakemake deletes a job's outputs when it starts, so they are only copies. A job that is asked for
a result that was made before, under any name, restores it without computing.
"""

import logging
import os
import platform
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from dualsl.errors import UserError
from dualsl.files import digest_folder, digest_json, stamp, write_json, write_lines
from dualsl.readers.opening import container
from dualsl.workflow.spec import RECORD, Spec

log = logging.getLogger(__name__)

LIBRARIES = ("dualsl", "torch", "numpy", "sacrebleu", "sacremoses", "sentencepiece", "rjieba")


def folder_for(results: str, record: dict[str, Any]) -> Path:
    causes = {key: record[key] for key in ("step", "code", "inputs", "settings")}
    return Path(results, "checkpoints", digest_json(causes)[:20])


def is_held(lock: Path) -> bool:
    try:
        if lock.exists():
            FileLock(lock).acquire(timeout=0).lock.release()
    except Timeout:
        return True
    return False


class Entry:
    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        inputs = {need: spec.record_of(need)["digest"] for need in spec.needs}
        for key, known in spec.settings.get("stamps", {}).items():
            if known is None:  # a download without a checksum counts as what arrived
                inputs[key] = stamp(container(Path(spec.files[key])))
        self.causes = {"step": spec.step, "code": spec.code, "inputs": inputs}
        self.causes |= {"settings": spec.settings}
        self.folder = folder_for(spec.results, self.causes)
        self.draft, self.result = self.folder / "draft", self.folder / "result"

    @contextmanager
    def locked(self) -> Iterator[None]:
        lock = FileLock(self.folder / "lock")
        try:
            lock.acquire(timeout=0)
        except Timeout:
            log.info("waiting for another process that is doing this job")
            lock.acquire()
        try:
            yield
        finally:
            lock.release()

    def is_finished(self) -> bool:
        return self.result.exists()

    def check_inputs(self) -> None:
        """A job that outlives its workflow may find that a later run has replaced its inputs."""
        if Entry(self.spec).folder != self.folder:
            self.drop_checkpoints()
            raise UserError("its inputs changed while it ran, so its result was not kept.")

    def drop_checkpoints(self) -> None:
        for checkpoint in self.folder.glob("step-*.pt"):
            checkpoint.unlink()

    def start(self) -> None:
        shutil.rmtree(self.draft, ignore_errors=True)
        self.draft.mkdir()
        write_lines(self.folder / "job.txt", [self.spec.name])  # for people

    def finish(self, **circumstances: Any) -> None:
        self.check_inputs()
        record = {"job": self.spec.name, "digest": digest_folder(self.draft), **self.causes}
        versions = {"python": platform.python_version()} | {
            name: found.version for name in LIBRARIES for found in distributions(name=name)
        }
        write_json(self.draft / RECORD, record | circumstances | {"versions": versions})
        for path in self.draft.iterdir():
            with path.open("rb+") as file:
                os.fsync(file.fileno())
        self.draft.rename(self.result)
        self.drop_checkpoints()

    def publish(self) -> None:
        """By rename, so that no part of a result is ever taken for the whole."""
        self.check_inputs()
        shutil.rmtree(self.draft, ignore_errors=True)
        shutil.copytree(self.result, self.draft, copy_function=shutil.copyfile)
        shutil.rmtree(self.spec.output, ignore_errors=True)
        self.spec.output.parent.mkdir(parents=True, exist_ok=True)
        self.draft.rename(self.spec.output)
        os.utime(self.spec.output)
