import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

import dualsl
from dualsl.errors import UserError
from dualsl.models.text.language_model import LanguageModel
from dualsl.training.devices import claim_device, claim_slot, uses_bf16
from support import TINY, run_in_process


def test_four_jobs_never_share_one_of_two_devices(tmp_path):
    busy, overlaps = [], []

    def job(_):
        index, lock = claim_slot(tmp_path, ["a", "b"])
        overlaps.append(index in busy)
        busy.append(index)
        time.sleep(0.2)
        busy.remove(index)
        lock.release()
        return index

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(job, range(4))) == {0, 1}
    assert overlaps == [False] * 4


def test_without_waiting_a_busy_device_is_not_given(tmp_path):
    held = claim_slot(tmp_path, ["a"])
    assert claim_slot(tmp_path, ["a"], wait=False) is None
    assert held[0] == 0 and claim_slot(tmp_path, ["a", "b"], wait=False)[0] == 1


def test_shared_devices_fill_evenly_up_to_jobs_per_gpu(tmp_path):
    claims = [claim_slot(tmp_path, ["a", "b"], wait=False, jobs_per_gpu=2) for _ in range(5)]
    assert [claim and claim[0] for claim in claims] == [0, 1, 0, 1, None]


def test_gpu_0_forces_the_cpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert claim_device(use_gpu=False).type == "cpu"


@pytest.mark.parametrize(
    ("listed", "build"),
    [
        ("NVIDIA A100-SXM4-40GB, 535.104.05, 8.0", "cu126"),
        ("Tesla V100-SXM2-16GB, 580.65.06, 7.0", "cu126"),
        ("NVIDIA H100, 580.65.06, 9.0", "cu130"),
    ],
)
def test_a_gpu_that_torch_cannot_use_stops_the_job(tmp_path, monkeypatch, listed, build):
    (program := tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\necho '{listed}'")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(UserError, match=f"{listed.split(',')[0]}.*{build}.*gpu=0"):
        claim_device(use_gpu=True)
    assert claim_device(use_gpu=False).type == "cpu"
    with monkeypatch.context() as hidden:
        hidden.setenv("CUDA_VISIBLE_DEVICES", "")
        assert claim_device(use_gpu=True).type == "cpu"
    program.unlink()
    assert claim_device(use_gpu=True).type == "cpu"


def test_jobs_and_finished_models_score_without_tf32_and_leave_the_setting(
    in_tmp_path, monkeypatch
):
    def precisions():
        return torch.backends.cudnn.conv.fp32_precision, torch.backends.cudnn.rnn.fp32_precision

    seen, log_prob = set(), LanguageModel.log_prob
    monkeypatch.setattr(
        LanguageModel, "log_prob", lambda *args: seen.add(precisions()) or log_prob(*args)
    )
    run_in_process(**TINY)
    dualsl.load("results/quick/models/en-de/dsl-seed1").score(["a"], ["b"])
    assert seen == {("ieee", "ieee")} and precisions() == ("tf32", "tf32")

    def fail(*_):
        raise torch.OutOfMemoryError("CUDA out of memory")

    monkeypatch.setattr(torch.nn.Module, "to", fail)
    with pytest.raises(torch.OutOfMemoryError):  # which is not damage to the model
        dualsl.load("results/quick/models/en-de/dsl-seed1").model("primal")


def test_bf16_is_chosen_only_where_the_processor_has_it(monkeypatch):
    for supported in (False, True):
        monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda has=supported: has)
        chosen = [uses_bf16(torch.device("cpu"), name) for name in ("auto", "fp32", "bf16")]
        assert chosen == [supported, False, True]
