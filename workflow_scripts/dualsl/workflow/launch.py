"""Starts the jobs that need torch, as forks of one process that has already imported it."""

import multiprocessing
import os
import runpy
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection, wait

from dualsl.workflow import messages
from dualsl.workflow.spec import REPORTS

MODULE = "dualsl.steps"
# Nothing of this package that computes, so that each job runs the code whose fingerprint it checks.
# Snakemake is here because multiprocessing has each fork import the main script.
PRELOADED = [
    "dualsl.workflow.quiet_interrupts",
    "torch",
    "torch._dynamo",  # which torch's optimisers import
    "safetensors.torch",
    "pydantic.main",
    "sacrebleu",
    "sacremoses",
    "pandas",
    "scipy.special",
    "snakemake.cli",
    "dualsl.workflow.quick_exit",  # last, so that it runs first
]
LONGEST_TMPDIR = 70  # the server's socket lies below it, and a socket's path has 107 bytes

_reaping = threading.Lock()  # starting one process reads the exit status of the others
_serving = threading.Event()  # once it has started, forking is quicker for the reports too
_interrupted = threading.Event()  # a signal ended the server, so no job may start another


def launch(job: str, words: list[str], threads: int, fork: bool) -> None:
    """Does what `python -m dualsl.steps WORDS` does."""
    command = [sys.executable, "-m", MODULE, *words]
    os.environ["OMP_NUM_THREADS"] = str(threads)
    fork = fork or (job in REPORTS and _serving.is_set())
    fork = fork and len(os.fsencode(tempfile.gettempdir())) <= LONGEST_TMPDIR
    if status := run_forked(words) if fork else run_afresh(command):
        if status == -signal.SIGKILL:
            messages.leave_notice("error", f"{job}: {messages.KILLED}")
        elif abs(status) % 128 == signal.SIGINT:
            messages.say_once("interrupted", messages.INTERRUPTED)
        raise subprocess.CalledProcessError(status, command)


@contextmanager
def interrupts_held() -> Iterator[None]:
    """A process started here puts Ctrl-C off until it imports `quiet_interrupts`."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def run_afresh(command: list[str]) -> int:
    with interrupts_held():
        process = subprocess.Popen(command)
    return process.wait()


def run_forked(words: list[str]) -> int | None:
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(PRELOADED)
    _serving.set()
    # SIGTERM ends the server at once. This pipe stays open until the job has saved its checkpoint.
    ended, alive = context.Pipe(duplex=False)
    process = context.Process(target=run_step, args=[words, alive])
    with _reaping, alive, interrupts_held():
        try:
            if not _interrupted.is_set():
                process.start()
        except (EOFError, ConnectionError):
            _interrupted.set()
        if _interrupted.is_set():
            return 128 + signal.SIGINT
    wait([ended])
    with _reaping:
        process.join()
    return process.exitcode


def run_step(words: list[str], _alive: Connection) -> None:
    sys.argv[1:] = words
    runpy.run_module(MODULE, run_name="__main__")
