"""Results are never stored or published under settings, code or inputs that did not make them."""

import dataclasses
import logging
from pathlib import Path

import pytest
import torch

from dualsl.data.parallel import prepare
from dualsl.errors import UserError
from dualsl.files import read_json
from dualsl.steps.__main__ import load_step, parse_arguments, run_job
from dualsl.tasks.stages import merge
from dualsl.training import checkpoints
from dualsl.workflow.fingerprint import Code
from dualsl.workflow.messages import explain
from dualsl.workflow.plan import make_plan
from dualsl.workflow.store import Entry, current_causes
from support import TINY, configured, read_metrics, run_in_process, spoil, write_pairs

DSL = "dual/dsl-x1-seed1"
JOB = f"en-de/{DSL}"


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
    spec = run_in_process(until=JOB, **TINY).specs[JOB]
    record = read_json(spec.output / "provenance.json")
    orphan = Entry(spec, current_causes(spec), record["hardware"])
    run_in_process(until=JOB, **merge(TINY, {"en-de": {"primal": {"optimizer": {"rate": 0.001}}}}))
    weights = orphan.spec.output / "primal.safetensors"
    newer = weights.read_bytes()
    with pytest.raises(UserError, match="inputs changed"):
        orphan.publish(record)
    assert weights.read_bytes() == newer != (orphan.folder / "result" / weights.name).read_bytes()


def test_a_job_refuses_code_that_was_edited_after_planning(in_tmp_path):
    spec = run_in_process(until="en-de/prepare/data", **TINY).specs[JOB]
    with pytest.raises(UserError, match="code has changed"):
        load_step(dataclasses.replace(spec, code="as it was"), Code())


def test_a_job_refuses_an_input_that_is_damaged(in_tmp_path):
    plan = run_in_process(until="en-de/dual/control-seed1", **TINY)
    spoil(plan.specs["en-de/baseline/dual-seed1"].output / "dual.safetensors")
    with pytest.raises(UserError, match=r"dual-seed1/dual\.safetensors is damaged"):
        run_job(plan.specs[JOB], parse_arguments([plan.spec_path(JOB)]))


@pytest.mark.parametrize("put_back", [False, True])
def test_data_that_is_overwritten_as_the_run_starts_is_refused(in_tmp_path, monkeypatch, put_back):
    write_pairs("train.csv", 100)
    data = {"corpus": "files", "files": {"train": "train.csv"}}
    plan = make_plan(configured(**merge(TINY, {"en-de": {"data": data}})))
    spec, prepare_data = plan.specs["en-de/prepare/data"], prepare.prepare

    def prepare_other_data(*arguments):
        write_pairs("train.csv", 50)
        prepare_data(*arguments)
        write_pairs("train.csv", 100)

    if put_back:
        monkeypatch.setattr(prepare, "prepare", prepare_other_data)
    else:
        write_pairs("train.csv", 50)
    with pytest.raises(UserError, match=r"train\.csv has changed since this run began"):
        run_job(spec, parse_arguments([str(plan.write_spec(spec.name))]))
    assert not list(in_tmp_path.glob("results/quick/checkpoints/*/result"))


def retrained(**settings):
    plan = make_plan(configured(**settings))
    before = set(Path(plan.results).glob("checkpoints/*/result"))
    run_in_process(**settings)
    made = set(Path(plan.results).glob("checkpoints/*/result")) - before
    jobs = (read_json(result / "provenance.json")["job"] for result in made)
    return {job.partition("/")[2] for job in jobs if plan.specs[job].trains}


def test_a_job_depends_only_on_the_splits_that_it_reads(in_tmp_path):
    for number, name in enumerate(["train.csv", "test.csv", "other.csv"]):
        write_pairs(name, 100, first=100 * number)
    Path("more.txt").write_text("ban kan.\n")

    def settings(test_curve=False, **files):
        data = {"corpus": "files", "files": {"train": "train.csv", "test": "test.csv"} | files}
        return merge(TINY, {"en-de": {"data": data, "dsl": {"test_curve": test_curve}}})

    assert len(retrained(**settings())) == 6
    assert not retrained(**settings(test="other.csv", further_tests={"old": "test.csv"}))
    assert "old" in set(read_metrics(".")["split"])
    assert retrained(**settings(unpaired=["more.txt", None])) == {"marginal/x", DSL}
    curves = {"dual/control-seed1", DSL}
    assert retrained(**settings(True)) == curves
    assert retrained(**settings(True, test="other.csv")) == curves


def test_running_out_of_memory_names_the_setting():
    with pytest.raises(RuntimeError) as refused:
        torch.empty(2**60, dtype=torch.uint8)
    assert "micro_batches" in explain(refused.value)
    assert "micro_batches" in explain(torch.OutOfMemoryError("CUDA out of memory."))
    assert explain(RuntimeError("a bug")) is None
