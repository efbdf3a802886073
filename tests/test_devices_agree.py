"""Every task in bf16, and on CUDA where there is one, against fp32 on the CPU."""

import json
import runpy
import sys

import pytest
import torch
from safetensors.torch import load_file

from dualsl.data.dataset import Dataset
from dualsl.files import read_lines
from dualsl.training import checkpoints
from dualsl.training.loop import LoopOptions, train
from dualsl.training.objectives.likelihood import likelihood
from dualsl.training.settings import Optimizer, Training
from dualsl.workflow.plan import make_plan
from support import (
    CPU,
    ROOT,
    TRANSFORMER,
    configured,
    read_metrics,
    run_in_process,
    translation_data,
    translation_learners,
)

NEEDS_GPU = [pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")]
STEPS = {"training": {"max_steps": 3, "validations": 1, "batch_size": 8}}
SMALL = {
    "data": {"generated": {"train": 40, "valid": 10, "test": 10}},
    **dict.fromkeys(["marginal", "primal", "dual", "dsl"], STEPS),
}
WITH_UNPAIRED = SMALL["data"] | {"train_size": 20, "rest": "unpaired"}
SETTINGS = {
    "en-de": SMALL
    | {"primal": STEPS | {"model": {"cutoffs": [6, 12], "label_smoothing": 0.1}}}
    | {"extras": ["mrt", "unpaired", "plus"], "mrt": STEPS, "unpaired": STEPS, "plus": STEPS},
    "en-fr": SMALL
    | dict.fromkeys(["primal", "dual"], STEPS | {"model": TRANSFORMER | {"attention": None}})
    | {"data": WITH_UNPAIRED, "extras": ["plus"], "plus": STEPS},
    "sentiment": SMALL
    | {"judge": STEPS, "extras": ["plus", "placebo"], "plus": STEPS, "data": WITH_UNPAIRED}
    | {"dsl": STEPS | {"marginal": "mixture", "dropout_in_gap": False}}
    | {"primal": STEPS | {"model": {"ngrams": 100}}},
    "images": SMALL
    | {"judge": STEPS | {"model": {"architecture": "convnet"}}, "variants": {"resnet14": None}}
    | {"dual": STEPS | {"optimizer": {"name": "muon"}, "model": {"layout": 4}}}
    | {"evaluation": {"samples": 1}},
}


@pytest.mark.parametrize("experiment", SETTINGS)
@pytest.mark.parametrize(
    ("gpu", "precision"),
    [
        (0, "bf16"),
        pytest.param(1, "fp32", marks=NEEDS_GPU),
        pytest.param(1, "bf16", marks=NEEDS_GPU),
    ],
)
def test_training_decoding_and_sampling(tmp_path, monkeypatch, experiment, gpu, precision):
    likelihoods = []
    for name, options in (("plain", (0, "fp32")), ("other", (gpu, precision))):
        (tmp_path / name).mkdir()
        monkeypatch.chdir(tmp_path / name)
        settings = {"experiments": [experiment], experiment: SETTINGS[experiment]}
        plan = run_in_process(options[0], precision=options[1], sweep=[1], **settings)
        metrics = read_metrics(".")
        likelihoods.append(metrics[metrics["metric"].isin(["perplexity", "bpd"])]["value"].tolist())
    joint = next(spec for spec in plan.specs.values() if spec.step == "dual")
    record = json.loads((joint.output / "provenance.json").read_bytes())
    assert (record["precision"], record["device"] != "cpu") == (precision, bool(gpu))
    assert len(likelihoods[0]) >= 8
    assert likelihoods[1] == pytest.approx(likelihoods[0], rel=0.03)


@pytest.mark.parametrize(
    "devices", [pytest.param(pair, marks=NEEDS_GPU) for pair in (("cpu", "cuda"), ("cuda", "cpu"))]
)
def test_a_checkpoint_moves_between_devices(tmp_path, devices):
    translation_data(tmp_path)

    def weights_after(steps, device, folder):
        data = Dataset(tmp_path, torch.device(device))
        optimizer = Optimizer(name="sgd", rate=0.01, momentum=0.9, schedule="constant")
        learner = translation_learners(data, optimizer)["primal"]
        training = Training(epochs=1, max_steps=steps, batch_size=5)
        (tmp_path / folder).mkdir(exist_ok=True)
        train({"primal": learner}, likelihood, data, training, LoopOptions(1, tmp_path / folder, 0))
        return learner.model.to(CPU).state_dict()

    weights_after(3, devices[0], "moved")
    moved, whole = weights_after(6, devices[1], "moved"), weights_after(6, "cpu", "whole")
    torch.testing.assert_close(moved, whole, atol=1e-3, rtol=0)


@pytest.mark.parametrize("experiment", SETTINGS)
@pytest.mark.parametrize(
    "gpus", [(0, 0), *(pytest.param(pair, marks=NEEDS_GPU) for pair in ((1, 1), (1, 0), (0, 1)))]
)
def test_every_task_resumes_but_never_mixes_devices(
    tmp_path, monkeypatch, caplog, experiment, gpus
):
    settings = {"experiments": [experiment], experiment: SETTINGS[experiment], "sweep": [1]}
    settings |= {"extras": [], "precision": "fp32", "checkpoint_seconds": 0}
    job = next(
        name
        for name, spec in make_plan(configured(**settings)).specs.items()
        if spec.step == "dual"
    )
    save = checkpoints.save

    def save_and_stop(folder, step, state):
        save(folder, step, state)
        if step == 2 and read_lines(folder / "job.txt")[0] == job:
            raise InterruptedError

    def weights(folder, *devices):
        (tmp_path / folder).mkdir()
        monkeypatch.chdir(tmp_path / folder)
        for gpu in devices[:-1]:
            with monkeypatch.context() as patch, pytest.raises(InterruptedError):
                patch.setattr(checkpoints, "save", save_and_stop)
                run_in_process(gpu, **settings)
        output = run_in_process(devices[-1], until=job, **settings).specs[job].output
        return load_file(output / "dual.safetensors")

    with caplog.at_level("INFO"):
        resumed = weights("resumed", *gpus)
    assert ("resuming at step 2" in caplog.text) == (gpus[0] == gpus[1])
    whole = weights("whole", 0)
    # Adam moves a weight by its whole rate even where rounding decides the gradient's sign.
    differences = torch.cat([(resumed[name] - whole[name]).abs().flatten() for name in whole])
    assert differences.mean() <= (2e-3 if any(gpus) else 0)


def test_the_gpu_benchmark_runs(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["gpu.py", "--tiny"])
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    runpy.run_path(str(ROOT / "benchmarks/gpu.py"), run_name="__main__")
    output = capsys.readouterr().out
    assert output.count("x the baseline") == 3 and "Beam 12" in output and "100 samples" in output
