"""A job's data and models, on its device."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch

from dualsl.data.dataset import Dataset
from dualsl.models import building
from dualsl.models.model import Model
from dualsl.steps.job import Job
from dualsl.training.devices import claim_device, device_name
from dualsl.workflow import messages


@contextmanager
def open_data(job: Job) -> Iterator[Dataset]:
    """Holds a device for as long as the data is in use."""
    torch.set_num_threads(job.threads)
    torch.set_flush_denormal(True)  # vanishing gradients would slow a CPU many times over
    asked = time.monotonic()
    with claim_device(Path(job.spec.results, "checkpoints"), job.use_gpu) as device:
        job.started += time.monotonic() - asked
        if job.use_gpu and device.type == "cpu":
            messages.say_once("cpu", "No GPU was found, so jobs run on the CPU.")
        job.circumstances["device"] = device_name(device)
        yield Dataset(job.spec.input("data"), device, job.spec.reads)


def build_model(job: Job, role: str, settings: dict, data: Dataset, trained: Path | None) -> Model:
    return building.build_model(job.spec.settings["task"], role, settings, data, trained)
