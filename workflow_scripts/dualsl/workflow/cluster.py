"""Which failed cluster jobs run again, where Snakemake and its Slurm plugin would decide badly."""

import shutil
import subprocess
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from dualsl.workflow import messages

SECONDS_BETWEEN_CHECKS = 30  # Slurm forgets a job five minutes after its end, by default


def retry_only_what_can_succeed(name_of: Callable[[Any], str]) -> None:
    """`name_of` gives the plan's name for one of Snakemake's jobs."""
    from snakemake.jobs import Job

    def restart_times(job: Any) -> int:
        return 0 if messages.has_failed_for_good(name_of(job)) else job.rule.restart_times

    Job.restart_times = property(restart_times)


def requeue_preempted_jobs() -> None:
    """The plugin waits for Slurm to requeue them, which a site that cancels them never does."""

    def watch(earlier: set[str]) -> None:
        while True:
            time.sleep(SECONDS_BETWEEN_CHECKS)
            for job in preempted_jobs() - earlier:
                subprocess.run(["scontrol", "requeue", job], check=False)

    if shutil.which("squeue"):
        threading.Thread(target=watch, args=[preempted_jobs()], daemon=True).start()


def preempted_jobs() -> set[str]:
    """The ids of those that Snakemake submitted from this folder."""
    query = ["squeue", "--me", "--noheader", "--states=PREEMPTED", "--format=%i\t%k\t%Z"]
    lines = subprocess.run(query, capture_output=True, text=True, check=False).stdout.splitlines()
    return {
        job
        for job, comment, folder in (line.split("\t", 2) for line in lines)
        if comment.startswith("rule_") and Path(folder).resolve() == Path.cwd()
    }
