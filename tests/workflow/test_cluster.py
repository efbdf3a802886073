"""What `scripts/check_slurm.sh` tries on a real Slurm, in parts."""

import errno
import os
import socket
from types import SimpleNamespace

import pytest
from filelock import SoftFileLease, Timeout
from snakemake.jobs import Job

from dualsl import locks
from dualsl.cli.main import snakemake_command
from dualsl.errors import UserError
from dualsl.workflow import cluster, messages


@pytest.mark.parametrize(
    ("error", "retries"),
    [
        (UserError("a bad file"), 0),
        (RuntimeError("CUDA out of memory"), 0),
        (KeyError("a bug"), 0),
        (RuntimeError("CUDA error: unspecified launch failure"), 10),
        (OSError("Stale file handle"), 10),
    ],
)
def test_only_failures_that_may_pass_are_retried(tmp_path, monkeypatch, error, retries):
    monkeypatch.setenv(messages.NOTICES, str(tmp_path))
    monkeypatch.setattr(Job, "restart_times", Job.restart_times)
    monkeypatch.setattr("logging.basicConfig", lambda **_: None)
    cluster.retry_only_what_can_succeed(lambda job: job.name)
    with pytest.raises(SystemExit), messages.reporting_errors("mine/dual/control-seed1"):
        raise error
    failed, other = (
        SimpleNamespace(name=name, rule=SimpleNamespace(restart_times=10))
        for name in ("mine/dual/control-seed1", "mine/dual/control-seed2")
    )
    assert (Job.restart_times.fget(failed), Job.restart_times.fget(other)) == (retries, 10)


def test_only_this_folders_workflow_jobs_are_requeued(in_tmp_path, monkeypatch):
    lines = f"7\\trule_dual\\t{in_tmp_path}\\n8\\trule_dual\\t/\\n9\\t(null)\\t{in_tmp_path}\\n"
    (squeue := in_tmp_path / "squeue").write_text(f"#!/bin/sh\nprintf '{lines}'\n")
    squeue.chmod(0o755)
    monkeypatch.setenv("PATH", str(in_tmp_path), os.pathsep)
    assert cluster.preempted_jobs() == {"7"}


def test_the_login_nodes_cores_do_not_cap_a_clusters_jobs():
    assert "--cores" in snakemake_command([])
    assert "--cores" not in snakemake_command(["--profile", "slurm"])
    assert "--cores" not in snakemake_command(["--executor=slurm", "--jobs", "9"])


def test_without_flock_a_dead_nodes_lock_passes_on_and_a_live_one_does_not(tmp_path, monkeypatch):
    def no_flock(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr("fcntl.flock", no_flock)
    monkeypatch.setattr(locks, "LEASE_SECONDS", 1)
    path = tmp_path / "lock"
    first, second = locks.lock_at(path), locks.lock_at(path)
    assert isinstance(first, SoftFileLease)
    with first:
        marker = path.read_text()
        with pytest.raises(Timeout):
            second.acquire(timeout=locks.seconds_to_free(second))
    assert socket.gethostname() in marker
    path.write_text(marker.replace(socket.gethostname(), "another-node"))
    assert locks.is_held(path)
    with second.acquire(timeout=20):
        assert second.is_locked
