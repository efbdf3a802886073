"""What a run on one machine shows: its progress, in place of Snakemake's account of each job."""

import logging
import sys
import threading
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from snakemake.logging import logger
from snakemake_interface_logger_plugins.common import LogEvent

from dualsl.workflow import copies
from dualsl.workflow.lifecycle import NOTICES
from dualsl.workflow.plan import Plan
from dualsl.workflow.spec import REPORTS
from dualsl.workflow.states import JobState
from dualsl.workflow.store import latest_folders
from dualsl.workflow.time_left import is_timed, seconds_left

SECONDS_BETWEEN_LINES = 10


def keep_account_in_log() -> None:
    """Snakemake's log file still gets everything."""

    def shown(record: logging.LogRecord) -> bool:
        if record.levelno >= logging.ERROR:  # a job that failed has explained itself
            return not (NOTICES / "error").exists()
        event = getattr(record, "event", None)
        return record.levelno >= logging.WARNING or event == LogEvent.SHELLCMD

    for handler in logger.handlers:
        if not isinstance(handler, logging.FileHandler):
            handler.addFilter(shown)


class Progress:
    """By the time that jobs take, since they differ a thousandfold."""

    def __init__(self, plan: Plan) -> None:
        self.plan, self.lock = plan, threading.Lock()
        self.start(())

    def start(self, scheduled: Collection[str]) -> None:
        self.scheduled = set(scheduled) - set(REPORTS)
        self.pending = set(self.scheduled)
        self.started = self.last_line = time.monotonic()
        self.worked = 0.0  # the seconds of the finished jobs, without their start-up
        self.running: dict[str, float] = {}  # since when

    @contextmanager
    def of(self, job: str) -> Iterator[None]:
        with self.lock:
            self.running[job] = time.monotonic()
        try:
            yield
        finally:
            with self.lock:
                began = self.running.pop(job)
        with self.lock:
            if job not in self.pending:
                return
            self.pending.remove(job)
            now, record = time.monotonic(), copies.read_record(self.plan.specs[job].output)
            self.worked += min(now - began, record["seconds"] if record else 0)
            if self.pending and now - self.last_line >= SECONDS_BETWEEN_LINES:
                self.last_line = now
                print(self.line(now - self.started), file=sys.stderr, flush=True)

    def line(self, elapsed: float) -> str:
        counted = f"{len(self.scheduled - self.pending)} of {len(self.scheduled)} jobs"
        folders = latest_folders(self.plan.results) if self.running else {}
        times = (self.seconds_left(experiment, folders) for experiment in self.plan.experiments)
        known = [left for left in times if left is not None]
        if len(known) < len(self.plan.experiments) or not self.worked:
            return f"== {counted} done"
        # The ratio of the clock to the work covers start-ups, and jobs that run side by side.
        under_way = sum(time.monotonic() - began for began in self.running.values())
        left = sum(known) * elapsed / (self.worked + under_way)
        minutes = max(1, round(left / 60))
        return f"== {elapsed / (elapsed + left):.0%} done ({counted}), about {minutes:,} min left"

    def seconds_left(self, experiment: str, folders: dict[str, Path]) -> float | None:
        jobs = []
        for name, spec in self.plan.specs.items():
            if name.startswith(f"{experiment}/"):
                if name in self.running:
                    jobs.append(JobState(spec, "running", checkpoints=folders.get(name)))
                elif name in self.pending:
                    jobs.append(JobState(spec))
                elif record := copies.read_record(spec.output):
                    jobs.append(JobState(spec, "done", record=record))
        return seconds_left(jobs) if is_timed(jobs) else None
