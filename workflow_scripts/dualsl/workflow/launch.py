"""Starts the jobs that need torch, as forks of one process that has already imported it."""

import multiprocessing
import os
import runpy
import subprocess
import sys
import threading
from multiprocessing.connection import wait

MODULE = "dualsl.steps"
# None of this package, so that each job runs the code whose fingerprint it checks.
# Snakemake is here because multiprocessing has each fork import the main script.
PRELOADED = ["torch", "safetensors.torch", "pydantic.main", "sacrebleu", "snakemake.cli"]

_reaping = threading.Lock()  # starting one process reads the exit status of the others


def launch(words: list[str], threads: int, fork: bool) -> None:
    """Does what `python -m dualsl.steps WORDS` does."""
    command = [sys.executable, "-m", MODULE, *words]
    os.environ["OMP_NUM_THREADS"] = str(threads)
    if status := run_forked(words) if fork else subprocess.call(command):
        raise subprocess.CalledProcessError(status, command)


def run_forked(words: list[str]) -> int | None:
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(PRELOADED)
    process = context.Process(target=run_step, args=[words])
    with _reaping:
        process.start()
    wait([process.sentinel])
    with _reaping:
        process.join()
    return process.exitcode


def run_step(words: list[str]) -> None:
    sys.argv[1:] = words
    runpy.run_module(MODULE, run_name="__main__")
