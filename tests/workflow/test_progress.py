"""What a user sees while a study runs."""

import time

import pytest

from dualsl.files import read_json, write_json
from dualsl.steps.__main__ import parse_arguments, run_job
from dualsl.tasks.stages import merge
from dualsl.workflow.plan import make_plan
from dualsl.workflow.spec import RECORD
from dualsl.workflow.store import folder_for
from dualsl.workflow.terminal import Progress
from support import TINY, configured, run_in_process


def test_the_share_done_goes_by_time_and_waits_for_a_baseline(in_tmp_path):
    plan = run_in_process(until="en-de/baseline/primal-seed1", **TINY)
    baseline = plan.specs["en-de/baseline/primal-seed1"]
    write_json(path := baseline.output / RECORD, read_json(path) | {"seconds": 600})
    progress = Progress(plan)
    progress.start([baseline.name, "en-de/baseline/dual-seed1", "en-de/dual/control-seed1"])
    assert progress.line(0) == "== 0 of 3 jobs done"
    progress.pending.remove(baseline.name)
    progress.worked = 600
    # The first read 6 × 64 examples. Left are one like it, and two that read 1.5 × 200: 1,538 s.
    assert progress.line(600) == "== 28% done (1 of 3 jobs), about 26 min left"


def test_the_time_left_waits_for_the_slower_model_and_follows_it_as_it_runs(in_tmp_path):
    sizes = TINY | {"en-de": merge(TINY["en-de"], {"dual": {"model": {"dropout": 0.45}}})}
    plan = run_in_process(until="en-de/baseline/primal-seed1", **sizes)
    done, slow = "en-de/baseline/primal-seed1", "en-de/baseline/dual-seed1"
    progress = Progress(plan)
    progress.start([done, slow])
    progress.pending.remove(done)
    progress.worked = 600
    assert progress.line(600) == "== 1 of 2 jobs done"
    (folder := folder_for(plan.results, "0" * 20, "cpu")).mkdir()
    (folder / "job.txt").write_text(f"{slow}\n")
    write_json(folder / "progress.json", {"step": 1, "steps": 6, "seconds_a_step": 600})
    progress.running[slow] = time.monotonic() - 600  # beside the first, on a second core
    assert progress.line(600) == "== 29% done (1 of 2 jobs), about 25 min left"


def test_tensorboard_gets_each_validation(in_tmp_path):
    events = pytest.importorskip("tensorboard.backend.event_processing.event_accumulator")
    run_in_process(until="en-de/prepare/data", **TINY)
    plan, job = make_plan(configured(**TINY, tensorboard=True)), "en-de/marginal/x"
    run_job(plan.specs[job], parse_arguments([plan.spec_path(job), "--gpu=0", "--tensorboard"]))
    curves = events.EventAccumulator(f"results/quick/tensorboard/{job}").Reload()
    history = read_json(plan.specs[job].output / "training.json")["history"]
    shown = {point.step: point.value for point in curves.Scalars("marginal_x/valid perplexity")}
    assert shown == pytest.approx({record["step"]: record["value"] for record in history})
    assert list(shown) == [3, 6] and curves.Scalars("marginal_x/training loss")
