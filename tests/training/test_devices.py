import time
from concurrent.futures import ThreadPoolExecutor

import torch

from dualsl.training.devices import claim_device, claim_slot, uses_bf16


def test_four_jobs_never_share_one_of_two_devices(tmp_path):
    busy, overlaps = [], []

    def job(_):
        with claim_slot(tmp_path, ["a", "b"]) as index:
            overlaps.append(index in busy)
            busy.append(index)
            time.sleep(0.2)
            busy.remove(index)
        return index

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(job, range(4))) == {0, 1}
    assert overlaps == [False] * 4


def test_gpu_0_forces_the_cpu(tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    with claim_device(tmp_path, use_gpu=False) as device:
        assert device.type == "cpu"


def test_bf16_is_chosen_only_where_the_processor_has_it(monkeypatch):
    for supported in (False, True):
        monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda has=supported: has)
        chosen = [uses_bf16(torch.device("cpu"), name) for name in ("auto", "fp32", "bf16")]
        assert chosen == [supported, False, True]
