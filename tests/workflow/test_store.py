"""Results are never stored or published under settings, code or inputs that did not make them."""

import dataclasses
import logging

import pytest
import torch

from dualsl.errors import UserError
from dualsl.steps.__main__ import load_step
from dualsl.training import checkpoints
from dualsl.workflow.experiment import merge
from dualsl.workflow.messages import explain
from dualsl.workflow.store import Entry
from support import TINY, run_in_process

JOB = "en-de/dual/dsl-x1-seed1"


def test_after_an_interruption_a_changed_lambda_starts_afresh(in_tmp_path, monkeypatch, caplog):
    run_in_process(until="en-de/dual/control-seed1", **TINY)
    caplog.set_level(logging.INFO, "dualsl")
    save = checkpoints.save

    def save_and_die(*arguments):
        save(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(checkpoints, "save", save_and_die)
        run_in_process(until=JOB, **TINY, checkpoint_seconds=0)
    run_in_process(until=JOB, **merge(TINY, {"en-de": {"dsl": {"lambda_xy": 0.02}}}))
    assert "step 6/6" in caplog.text and "resuming" not in caplog.text
    run_in_process(until=JOB, **TINY)
    assert "resuming at step 1" in caplog.text


def test_a_job_whose_inputs_were_replaced_publishes_nothing(in_tmp_path):
    orphan = Entry(run_in_process(until=JOB, **TINY).specs[JOB])
    run_in_process(until=JOB, **merge(TINY, {"en-de": {"primal": {"optimizer": {"rate": 0.001}}}}))
    weights = orphan.spec.output / "primal.safetensors"
    newer = weights.read_bytes()
    with pytest.raises(UserError, match="inputs changed"):
        orphan.publish()
    assert weights.read_bytes() == newer != (orphan.result / weights.name).read_bytes()


def test_a_job_refuses_code_that_was_edited_after_planning(in_tmp_path):
    spec = run_in_process(until="en-de/prepare/data", **TINY).specs[JOB]
    with pytest.raises(UserError, match="code has changed"):
        load_step(dataclasses.replace(spec, code="as it was"))


def test_running_out_of_memory_names_the_setting():
    with pytest.raises(RuntimeError) as refused:
        torch.empty(2**60, dtype=torch.uint8)
    assert "micro_batches" in explain(refused.value)
    assert "micro_batches" in explain(torch.OutOfMemoryError("CUDA out of memory."))
    assert explain(RuntimeError("a bug")) is None
