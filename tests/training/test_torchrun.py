"""One DSL job shared by two processes, against the same job in one."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time

import torch
from safetensors.torch import load_file

from dualsl.files import read_json
from dualsl.tasks.stages import merge
from dualsl.workflow.store import result_for
from support import TINY, run_in_process

JOB = "en-de/dual/dsl-x1-seed1"
# 201 pairs in fives leave one batch of a single pair, and no batch splits evenly.
SGD = {"name": "sgd", "rate": 0.01, "clip": 1000, "warmup": 0}
DSL = {
    "training": {"epochs": 3, "max_steps": None, "batch_size": 5, "validations": 1},
    "primal_optimizer": SGD,
    "dual_optimizer": SGD,
}
SETTINGS = merge(TINY, {"en-de": {"data": {"generated": {"train": 201}}, "dsl": DSL}})


def torchrun(spec_path, *options):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    launcher += ["--master-addr=127.0.0.1", f"--master-port={port}"]
    loopback = next(name for _, name in socket.if_nameindex() if name.startswith("lo"))
    return subprocess.Popen(
        [*launcher, "-m", "dualsl.steps", spec_path, "--gpu=0", *options],
        env=os.environ | {"GLOO_SOCKET_IFNAME": loopback},
        stderr=subprocess.PIPE,
        text=True,
    )


def test_two_processes_stopped_and_resumed_give_the_single_process_weights(in_tmp_path):
    plan = run_in_process(until=JOB, **SETTINGS)
    spec = plan.specs[JOB]
    alone = {role: load_file(spec.output / f"{role}.safetensors") for role in ("primal", "dual")}
    store = result_for(plan.results, read_json(spec.output / "provenance.json")).parent
    shutil.rmtree(store)
    shutil.rmtree(spec.output)

    first = torchrun(plan.spec_path(JOB), "--checkpoint-seconds=0")
    while first.poll() is None and not any(store.glob("step-*.pt")):
        time.sleep(0.01)
    first.send_signal(signal.SIGTERM)
    output = first.communicate(timeout=120)[1]
    assert "stopped at step" in output, output
    assert not spec.output.exists()

    second = torchrun(plan.spec_path(JOB))
    output = second.communicate(timeout=300)[1]
    assert second.returncode == 0 and "resuming at step" in output, output
    for role, weights in alone.items():
        shared = load_file(spec.output / f"{role}.safetensors")
        torch.testing.assert_close(shared, weights, atol=1e-5, rtol=0)
        start = load_file(spec.input(role) / f"{role}.safetensors")
        assert max((weights[name] - start[name]).abs().max() for name in start) > 1e-2
