"""Runs one job from its spec, with or without Snakemake, alone or under `torchrun`."""

if __name__ == "__main__":
    import dualsl.workflow.quiet_interrupts  # noqa: F401

import argparse
import logging
import os
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from datetime import timedelta
from pathlib import Path
from types import ModuleType

from dualsl.data.readers.opening import container
from dualsl.digests import has_digest, save_remembered, signature
from dualsl.errors import UserError
from dualsl.garbage import lasting_objects
from dualsl.import_paths import ImportPath
from dualsl.steps import rehearsal
from dualsl.steps.job import Job
from dualsl.workflow import hardware, reports
from dualsl.workflow.causes import code_by_module, key_of
from dualsl.workflow.fingerprint import Code
from dualsl.workflow.messages import reporting_errors
from dualsl.workflow.sources import DOWNLOADS
from dualsl.workflow.spec import REPORTS, Record, Spec
from dualsl.workflow.store import Entry, Store, current_causes
from dualsl.workflow.tracing import tracing

log = logging.getLogger("dualsl")


def main() -> None:
    arguments = parse_arguments(sys.argv[1:])
    with reporting_errors("spec"):
        spec = Spec.read(arguments.spec)
    with reporting_errors(spec.name, Path(spec.results, "logs", f"{spec.name}.log")):
        run_job(spec, arguments)


def parse_arguments(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m dualsl.steps", description=__doc__)
    parser.add_argument("spec", type=Path, help="a file under results/PRESET/specs")
    parser.add_argument("--gpu", type=int, default=1, help="0 forces the CPU")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--checkpoint-seconds", type=float, default=120)
    parser.add_argument("--jobs-per-gpu", type=int, default=1)
    parser.add_argument("--tensorboard", action="store_true")
    return parser.parse_args(words)


def run_job(spec: Spec, arguments: argparse.Namespace) -> None:
    if spec.step in REPORTS:
        records = reports.input_records(spec)
        load_step(spec, Code()).run(spec)
        reports.write_record(spec, records)
    elif "LOCAL_RANK" in os.environ and int(os.environ["RANK"]) > 0:
        assist(spec, arguments)
    else:
        lead(spec, arguments)


def lead(spec: Spec, arguments: argparse.Namespace) -> None:
    entry = open_entry(spec, arguments)
    with entry.locked():
        store = Store(spec.results, Code())  # only now, since another process may have made it
        record = store.find(spec, key_of(entry.causes)).get(entry.hardware)
        if agree(record is not None) and record:
            store.mend(record, spec.output)
            log.info("restored from %s", entry.folder)
        else:
            record = compute(entry, arguments)
        # A job that outlived its workflow must not overwrite what a newer spec asks for.
        if arguments.spec.exists():
            entry.publish(record)


def open_entry(spec: Spec, arguments: argparse.Namespace) -> Entry:
    """That of an earlier result from any hardware, unless the run needs one from this."""
    causes, choice = current_causes(spec), hardware.choice_for(arguments.spec)
    if not spec.trains:
        return Entry(spec, causes, "")
    found = Store(spec.results, Code()).find(spec, key_of(causes))
    if not found or choice == hardware.HERE:
        return Entry(spec, causes, hardware.this_hardware(bool(arguments.gpu), spec.precision))
    return Entry(spec, causes, choice if choice and choice in found else next(iter(found)))


def compute(entry: Entry, arguments: argparse.Namespace) -> Record:
    spec, code = entry.spec, Code()  # which reads the job's modules only once they are imported
    entry.start(Code())
    known = [*spec.files.values(), spec.results, ".snakemake"]
    runs_users_code = any(ImportPath(path).is_users for path in spec.modules)
    traced = tracing(entry.note_read, known) if runs_users_code else nullcontext()
    with raw_files_unchanged(spec), traced:
        job = run_step(entry, entry.draft, code, arguments)
    seconds = round(time.monotonic() - job.started, 1)
    return entry.finish(
        seconds=seconds,
        threads=job.threads,
        **job.circumstances,
        modules=code_by_module(spec, code),
    )


@contextmanager
def raw_files_unchanged(spec: Spec) -> Iterator[None]:
    """They must be those that the run was planned for, from before the job until after it."""

    def changed(path: Path) -> UserError:
        return UserError(f"{path} has changed since this run began. Run the workflow again.")

    paths = {
        container(Path(path)): spec.settings["digests"][key] for key, path in spec.files.items()
    }
    before = {path: signature(path) for path in paths}
    for path, digest in paths.items():
        # A download was checked as the run began, or as it arrived.
        if digest and not path.is_relative_to(DOWNLOADS) and not has_digest(path, digest):
            raise changed(path)
    if paths:
        save_remembered()
    yield
    for path in paths:
        if signature(path) != before[path]:
            raise changed(path)


def assist(spec: Spec, arguments: argparse.Namespace) -> None:
    """A further process of a shared run. Only the first one's files are kept."""
    if not agree(False):
        with tempfile.TemporaryDirectory() as scratch:
            run_step(open_entry(spec, arguments), Path(scratch), Code(), arguments)


def agree(finished: bool) -> bool:
    """Under `torchrun`, joins the other processes and takes the first one's answer."""
    if "LOCAL_RANK" not in os.environ:
        return finished
    import torch

    from dualsl.training import processes

    backend = "cpu:gloo,cuda:nccl" if torch.cuda.is_available() else "gloo"
    # The others wait while the first process validates.
    torch.distributed.init_process_group(backend, timeout=timedelta(hours=6))
    if processes.rank() > 0:
        log.setLevel(logging.ERROR)
    return processes.from_first(finished)


def run_step(entry: Entry, folder: Path, code: Code, arguments: argparse.Namespace) -> Job:
    job = Job(
        entry.spec,
        folder,
        entry.folder,
        bool(arguments.gpu),
        arguments.threads,
        arguments.checkpoint_seconds,
        arguments.jobs_per_gpu,
        tensorboard=arguments.tensorboard,
    )
    step = load_step(entry.spec, code)
    if entry.spec.rehearsed_examples:
        rehearsal.run(step, job, entry.spec.rehearsed_examples)
    else:
        step.run(job)
    return job


def load_step(spec: Spec, code: Code) -> ModuleType:
    with lasting_objects():
        step, *_ = [ImportPath(path).load() for path in spec.modules]
    if code.fingerprint(spec.modules) != spec.code:
        raise UserError("the code has changed since this run began. Run the workflow again.")
    return step


if __name__ == "__main__":
    main()
