"""Locks that a dead process does not keep."""

import errno
import fcntl
import tempfile
from pathlib import Path

from filelock import BaseFileLock, FileLock, SoftFileLease, Timeout

LEASE_SECONDS = 60


def lock_at(path: Path) -> BaseFileLock:
    """Some clusters' file systems lack `flock`. There it is a lease, which its holder renews."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with tempfile.TemporaryFile(dir=path.parent) as file:
            fcntl.flock(file, fcntl.LOCK_SH)
    except OSError as error:
        if error.errno in (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP):
            return SoftFileLease(path, lease_duration=LEASE_SECONDS, thread_local=False)
    return FileLock(path, thread_local=False)


def seconds_to_free(lock: BaseFileLock) -> float:
    """After waiting so long for it, one knows that its holder is alive."""
    return 1.5 * LEASE_SECONDS if isinstance(lock, SoftFileLease) else 1


def is_held(path: Path) -> bool:
    try:
        if path.exists():
            lock_at(path).acquire(timeout=0).lock.release()
    except Timeout:
        return True
    return False
