import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from dualsl.data.dataset import Dataset
from dualsl.steps.rehearsal import shorten_held_out
from dualsl.training import rehearsal
from dualsl.training.gradients import Gradients
from dualsl.training.loop import LoopOptions
from dualsl.training.objectives.likelihood import likelihood
from dualsl.training.settings import Optimizer, Training
from dualsl.workflow.plan import make_plan
from dualsl.workflow.rehearsal import measured_by_dsl, rehearsal_plan, stage_of
from support import CPU, TINY, Project, configured, translation_data, translation_learners


def test_a_rehearsal_reports_every_stage_and_leaves_the_study_alone(tmp_path):
    project = Project(tmp_path, TINY | {"seeds": [2, 3], "sweep": [0.1, 10, 30]})
    before = project.stale()
    command = [sys.executable, "-m", "dualsl", "rehearse", "--cores", "1", "--resources", "gpu=0"]
    said = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    folder = tmp_path / "results/quick/rehearsal-cpu"
    stages = pd.read_csv(folder / "stages.csv", index_col="stage")
    assert stages["jobs"].to_dict() == {
        **dict.fromkeys(["prepare", "marginal/x", "marginal/y", "evaluate"], 1),
        **dict.fromkeys(["baseline/primal", "baseline/dual", "score", "dual/control"], 2),
        "dual/dsl": 6,
    }
    assert (stages["seconds"].drop("prepare") > 0).all() and stages["host_gb"].between(
        0.01, 4
    ).all()
    assert "| dual/dsl " in said and "the study takes about" in said
    assert "no figure means anything" in (folder / "report.html").read_text("utf-8")
    assert not list(tmp_path.glob("results/**/*.safetensors")) and project.stale() == before


@pytest.mark.parametrize("preset", ["quick", "paper"])
@pytest.mark.parametrize("sweep", [None, "auto"])
def test_every_job_of_a_study_has_its_like_in_the_rehearsal(preset, sweep):
    config = configured(preset=preset, sweep=sweep, seeds=[4, 5])
    study, rehearsed = make_plan(config), rehearsal_plan(config, "gpu")
    assert set(map(stage_of, study.specs)) == set(map(stage_of, rehearsed.specs))
    assert len(rehearsed.specs) < len(study.specs)


def test_a_control_is_measured_by_the_dsl_run_with_its_start_and_models():
    plan = rehearsal_plan(configured(preset="paper", experiments=["en-fr", "images"]), "cpu")
    assert {stage_of(control): stage_of(dsl) for control, dsl in measured_by_dsl(plan).items()} == {
        f"{run}control": f"{run}dsl"
        for run in (
            "en-fr/dual/",
            "en-fr/dual/unpaired_",
            "images/dual/resnet32-",
            "images/dual/resnet110-",
        )
    }


@pytest.mark.parametrize("seconds_a_token", [1e-6, 100])
def test_the_largest_batch_is_taken_and_the_time_is_the_whole_runs(
    tmp_path, monkeypatch, seconds_a_token
):
    data = translation_data(tmp_path)
    longer = data.splits["train"].lengths("xy").max(1)
    sizes, accumulate = [], Gradients.accumulate

    def counted(gradients, rows):
        sizes.append(len(rows) * longer[rows].max())
        return accumulate(gradients, rows)

    monkeypatch.setattr(Gradients, "accumulate", counted)
    monkeypatch.setattr(rehearsal.time, "monotonic", lambda: sum(sizes) * seconds_a_token)
    trainer, learners = rehearsal.Rehearsal(8), translation_learners(data, Optimizer(rate=0.01))
    training = Training(epochs=30, batch_size=10)
    trainer.train(learners, likelihood, data, training, LoopOptions(1, tmp_path))
    assert max(sizes) == 10 * longer.max() and len(sizes) == (2 if seconds_a_token > 1 else 7)
    tokens_an_epoch = 10 * np.sort(longer)[9::10].sum()
    assert trainer.pace["seconds"] == pytest.approx(30 * tokens_an_epoch * seconds_a_token)


def test_held_out_splits_keep_their_first_examples(tmp_path):
    whole = translation_data(tmp_path).splits["valid"].take(np.arange(3))
    texts = whole.text("y")
    assert shorten_held_out(tmp_path, 3) == {"train": 50, "valid": 20, "test": 10}
    splits = Dataset(tmp_path, CPU).splits
    assert list(map(len, splits.values())) == [50, 3, 3]
    assert splits["valid"].take(np.arange(3)).y.equal(whole.y)
    assert (tmp_path / "valid.y.txt").read_text("utf-8").splitlines() == texts
