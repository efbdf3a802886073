"""What jobs say to the user."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

from dualsl.errors import UserError

log = logging.getLogger("dualsl")

NOTICES = "DUALSL_NOTICES"  # names a folder that the jobs of one workflow run share
INTERRUPTED = "Interrupted. The same command carries on from here."
OUT_OF_MEMORY = (
    "out of memory. In training, raise that stage's `training.micro_batches`, which starts it again"
    " with the same updates in less memory. In evaluation, lower `evaluation.samples` or"
    " `evaluation.beam`. On a cluster, raise `memory_mb`."
)
KILLED = (
    "it was killed, most likely for lack of memory. Run fewer jobs at once (--cores), or raise that"
    " stage's `training.micro_batches`. The same command then carries on."
)


def leave_notice(name: str, text: str) -> bool:
    """False if another job of this workflow run has left one of that name."""
    if folder := os.environ.get(NOTICES):
        with suppress(OSError):  # a full disk must not hide the message
            try:
                with Path(folder, name).open("x", encoding="utf-8") as file:
                    file.write(text)
            except FileExistsError:
                return False
    return True


def failure_notice(job: str) -> str:
    return f"failed-{quote(job, safe='')}"


def has_failed_for_good(job: str) -> bool:
    return Path(os.environ[NOTICES], failure_notice(job)).exists()


def say_once(name: str, text: str) -> None:
    if leave_notice(name, text):
        print(text, file=sys.stderr)


@contextmanager
def reporting_errors(job: str, log_file: Path | None = None) -> Iterator[None]:
    """Logs under the job's name, and ends with one message for a fault that the user can mend."""
    terminal = logging.StreamHandler()
    terminal.setLevel(logging.INFO)
    handlers: list[logging.Handler] = [terminal]
    try:
        if log_file:
            log_file.parent.mkdir(parents=True, exist_ok=True)
            handlers.append(logging.FileHandler(log_file, encoding="utf-8"))
        logging.basicConfig(format=f"{job}: %(message)s", handlers=handlers, force=True)
        logging.raiseExceptions = False
        log.setLevel(logging.DEBUG)
        yield
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as error:
        cause = explain(error)
        said = cause or f"it failed unexpectedly, with {error!r}"
        where = f"\nIts log: {log_file}" if log_file else ""
        # The workflow ends with the first failure's notice, so that one need not be shown twice.
        if leave_notice("error", f"{job}: {said}{where}") and NOTICES in os.environ and log_file:
            log.error("failed. The run will say why once its other jobs have ended.")
            terminal.setLevel(logging.CRITICAL)
        log.error("error: %s", said, exc_info=cause is None)
        # A file system or a GPU may do better next time.
        if cause == OUT_OF_MEMORY or not isinstance(error, OSError | RuntimeError):
            leave_notice(failure_notice(job), "")
        sys.exit(1)


def explain(error: Exception) -> str | None:
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, OSError):
        return f"{error}. Put that right, and run the same command again."
    signs = ("out of memory", "can't allocate memory")
    if isinstance(error, MemoryError) or any(sign in str(error) for sign in signs):
        return OUT_OF_MEMORY
    if "CUDA error" in str(error):
        return f"the GPU failed: {str(error).splitlines()[0]}. Run the same command again."
    return None
