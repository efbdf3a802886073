"""Checkpoints and finished results, kept under a digest of all that they depend on.

Snakemake deletes a job's outputs when it starts, so `work/` holds only copies. A job that is asked
for a result that was made before, under any name, restores it without computing.

    checkpoints/KEY[-HARDWARE]/  job.txt, lock, step-N.pt, result[-READ]/

A training job has a folder for each kind of device and precision. A job of a user's own task has a
result for each state of the further files that it read.
"""

import logging
import os
import platform
import shutil
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from filelock import Timeout

from dualsl import digests
from dualsl.digests import digest_file, digest_json
from dualsl.errors import UserError
from dualsl.files import names_under, read_json, write_json, write_lines
from dualsl.locks import lock_at
from dualsl.workflow import copies
from dualsl.workflow.causes import Causes, causes_of, key_of, procedure_of
from dualsl.workflow.fingerprint import Code
from dualsl.workflow.spec import RECORD, Record, Spec
from dualsl.workflow.tracing import changed_files

log = logging.getLogger(__name__)

LIBRARIES = (
    "dualsl",
    "torch",
    "torchvision",
    "numpy",
    "sacrebleu",
    "sacremoses",
    "sentencepiece",
    "rjieba",
    "transformers",
    "peft",
)
KEY_LENGTH = 20


def folder_for(results: str, key: str, hardware: str) -> Path:
    return Path(results, "checkpoints", f"{key}-{hardware}" if hardware else key)


def result_for(results: str, record: Record) -> Path:
    name = f"result-{digest_json(record['read'])[:8]}" if record["read"] else "result"
    return folder_for(results, key_of(record), record["hardware"]) / name


def job_notes(results: str | Path) -> Iterator[Path]:
    """Each folder's `job.txt`, whose first line names its job."""
    return Path(results).glob(f"checkpoints/{'[0-9a-f]' * KEY_LENGTH}*/job.txt")


def latest_folders(results: str) -> dict[str, Path]:
    """By job, the folder in which it last started."""
    notes = sorted(job_notes(results), key=lambda note: note.stat().st_mtime)
    return {note.read_text(errors="replace").partition("\n")[0]: note.parent for note in notes}


class Store:
    """The results that there are, as of now."""

    def __init__(self, results: str, code: Code) -> None:
        self.results, self.code, self.pool = results, code, copies.pool_of(results)
        self.folders: dict[str, list[Path]] = defaultdict(list)
        for folder in sorted(Path(results, "checkpoints").glob("[0-9a-f]" * KEY_LENGTH + "*")):
            self.folders[folder.name[:KEY_LENGTH]].append(folder)

    def serves(self, record: Record | None, spec: Spec, key: str) -> bool:
        """Whether it is a result of this job as it now stands."""
        return (
            record is not None
            and "files" in record
            and key_of(record) == key
            and spec.precision in ("auto", record.get("precision", spec.precision))
            and not changed_files(record["read"], self.code)
        )

    def find(self, spec: Spec, key: str) -> dict[str, Record]:
        """Its results that are whole or can be made so, by hardware, the most fitting first.

        Those are the ones made under today's `precision` setting, and then the one in `work/`.
        """
        stored = (
            result for folder in self.folders[key] for result in sorted(folder.glob("result*"))
        )
        found: dict[str, Record] = {}
        for record in map(copies.read_record, [spec.output, *stored]):
            if record and self.serves(record, spec, key) and self.good_files(record, spec.output):
                found.setdefault(record["hardware"], record)
        fitting = sorted(found, key=lambda kind: found[kind]["precision_asked"] != spec.precision)
        return {kind: found[kind] for kind in fitting}

    def good_files(self, record: Record, output: Path) -> dict[str, Path] | None:
        return copies.good_files(record, [result_for(self.results, record), output], self.pool)

    def mend(self, record: Record, output: Path) -> None:
        """Makes the stored result whole again, from its copy in `output` or the pool."""
        result = result_for(self.results, record)
        if copies.read_record(result) and copies.is_whole(result, record["files"]):
            return
        if files := self.good_files(record, output):
            copies.assemble(record, files, result.with_name("mending"), result)
            for name, digest in record["files"].items():
                copies.share(result / name, digest, self.pool)
            write_lines(result.with_name("job.txt"), [record["job"], record["procedure"]])


class Entry:
    """One job's folder in the store."""

    def __init__(self, spec: Spec, causes: Causes, hardware: str) -> None:
        self.spec, self.causes, self.hardware = spec, causes, hardware
        self.folder = folder_for(spec.results, key_of(causes), hardware)
        self.draft = self.folder / "draft"
        self.read: dict[str, str] = {}  # further files, with their digests

    @contextmanager
    def locked(self) -> Iterator[None]:
        lock = lock_at(self.folder / "lock")
        try:
            lock.acquire(timeout=0)
        except Timeout:
            log.info("waiting for another process that is doing this job")
            lock.acquire()
        try:
            yield
        finally:
            lock.release()

    def check_inputs(self) -> None:
        """A job that outlives its workflow may find that a later run has replaced its inputs."""
        if key_of(current_causes(self.spec)) != key_of(self.causes):
            self.drop_checkpoints()
            raise UserError("its inputs changed while it ran, so its result was not kept.")

    def drop_checkpoints(self) -> None:
        for checkpoint in self.folder.glob("step-*.pt"):
            checkpoint.unlink()

    def start(self, code: Code) -> None:
        check_files(self.spec)
        shutil.rmtree(self.draft, ignore_errors=True)
        self.draft.mkdir()
        write_lines(self.folder / "job.txt", [self.spec.name, procedure_of(self.spec)])
        try:  # what the checkpoints' run had read
            self.read = read_json(self.folder / "read.json")["read"]
        except (OSError, ValueError):
            self.read = {}
        if changed_files(self.read, code):
            self.drop_checkpoints()
        if not any(self.folder.glob("step-*.pt")):
            self.read = {}

    def note_read(self, path: str, digest: str) -> None:
        self.read[path] = digest
        write_json(self.folder / "read.json", {"read": self.read})

    def finish(self, **circumstances: Any) -> Record:
        self.check_inputs()
        check_files(self.spec)
        files = {name: digest_file(self.draft / name) for name in names_under(self.draft)}
        record = {
            "job": self.spec.name,
            "digest": digest_json(files),
            **self.causes,
            **circumstances,
        }
        record |= {
            "hardware": self.hardware,
            "procedure": procedure_of(self.spec),
            "read": self.read,
        }
        record |= {"files": files, "versions": versions(), **self.summary(files)}
        record["precision_asked"] = self.spec.precision
        record["checksum"] = copies.checksum_of(record)
        write_json(self.draft / RECORD, record)
        for name in [*files, RECORD]:
            with (self.draft / name).open("rb") as file:
                os.fsync(file.fileno())
        for name, digest in files.items():
            copies.share(self.draft / name, digest, copies.pool_of(self.spec.results))
        result = result_for(self.spec.results, record)
        shutil.rmtree(result, ignore_errors=True)  # a damaged one
        self.draft.rename(result)
        self.drop_checkpoints()
        return record

    def summary(self, files: dict[str, str]) -> Record:
        """What other jobs' causes take from a result of which they read only a part."""
        if self.spec.step == "prepare":
            from dualsl.workflow.data_parts import digest_parts

            return {"parts": digest_parts(self.draft, files), "label": self.spec.label}
        return read_json(self.draft / "sweep.json") if self.spec.step == "sweep" else {}

    def publish(self, record: Record) -> None:
        self.check_inputs()
        result = result_for(self.spec.results, record)
        files = {name: result / name for name in record["files"]}
        copies.assemble(record, files, self.draft, self.spec.output)


def input_records(spec: Spec) -> dict[str, Record]:
    records = {}
    for need in spec.needs:
        if not (record := copies.read_record(spec.input(need))) or "files" not in record:
            raise copies.damaged(spec.input(need) / RECORD)
        records[need] = record
    return records


def current_causes(spec: Spec) -> Causes:
    return causes_of(spec, input_records(spec))


def check_files(spec: Spec) -> None:
    """Reads every input in full, since a disk can spoil a file that nothing has written to."""
    expected = {
        spec.input(need) / name: digest
        for need, record in input_records(spec).items()
        for name, digest in record["files"].items()
    }
    for path, digest in expected.items():
        if not path.exists() or digest_file(path) != digest:
            digests.forget()
            raise copies.damaged(path)


def versions() -> dict[str, str]:
    found = {name: package.version for name in LIBRARIES for package in distributions(name=name)}
    return {"python": platform.python_version()} | found
