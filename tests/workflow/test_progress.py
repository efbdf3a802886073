"""What a user sees while a study runs."""

import pytest

from dualsl.files import read_json, write_json
from dualsl.steps.__main__ import parse_arguments, run_job
from dualsl.workflow.plan import make_plan
from dualsl.workflow.spec import RECORD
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
