"""Runs one job from its spec, with or without Snakemake, alone or under `torchrun`."""

import argparse
import gc
import logging
import os
import sys
import tempfile
import time
from datetime import timedelta
from pathlib import Path
from types import ModuleType

from dualsl.errors import UserError
from dualsl.steps.job import Job
from dualsl.tasks.lookup import load_module
from dualsl.workflow.fingerprint import fingerprint
from dualsl.workflow.messages import reporting_errors
from dualsl.workflow.spec import REPORTS, Spec
from dualsl.workflow.store import Entry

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
    return parser.parse_args(words)


def run_job(spec: Spec, arguments: argparse.Namespace) -> None:
    if spec.step in REPORTS:  # cheap, so never stored
        load_step(spec).run(spec)
    elif "LOCAL_RANK" in os.environ and int(os.environ["RANK"]) > 0:
        assist(spec, arguments)
    else:
        lead(spec, arguments)


def lead(spec: Spec, arguments: argparse.Namespace) -> None:
    entry = Entry(spec)
    with entry.locked():
        if agree(entry.is_finished()):
            log.info("restored from %s", entry.folder)
        else:
            entry.start()
            job = run_step(entry, entry.draft, arguments)
            seconds = round(time.monotonic() - job.started, 1)
            entry.finish(seconds=seconds, threads=job.threads, **job.circumstances)
        # A job that outlived its workflow must not overwrite what a newer spec asks for.
        if arguments.spec.exists():
            entry.publish()


def assist(spec: Spec, arguments: argparse.Namespace) -> None:
    """A further process of a shared run. Only the first one's files are kept."""
    if not agree(False):
        with tempfile.TemporaryDirectory() as scratch:
            run_step(Entry(spec), Path(scratch), arguments)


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


def run_step(entry: Entry, folder: Path, arguments: argparse.Namespace) -> Job:
    job = Job(
        entry.spec,
        folder,
        entry.folder,
        bool(arguments.gpu),
        arguments.threads,
        arguments.checkpoint_seconds,
    )
    load_step(entry.spec).run(job)
    return job


def load_step(spec: Spec) -> ModuleType:
    gc.disable()  # collecting during and after torch's import costs half a second
    step, *_ = [load_module(module) for module in spec.modules]
    gc.freeze()
    gc.enable()
    if fingerprint(spec.modules) != spec.code:
        raise UserError("the code has changed since this run began. Run the workflow again.")
    return step


if __name__ == "__main__":
    main()
