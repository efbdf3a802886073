"""A job's data and models, on its device."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import torch

from dualsl.data.dataset import Dataset
from dualsl.models.architecture import Architecture
from dualsl.models.building import build_model
from dualsl.models.kernels.precision import true_fp32
from dualsl.models.model import Model
from dualsl.steps.job import Job
from dualsl.training.devices import claim_device, device_name
from dualsl.workflow import messages


@contextmanager
def open_data(job: Job) -> Iterator[Dataset]:
    """On the job's device, where all that is not under autocast is then computed in full fp32."""
    torch.set_num_threads(job.threads)
    torch.set_flush_denormal(True)  # vanishing gradients would slow a CPU many times over
    asked = time.monotonic()
    device = claim_device(job.use_gpu, jobs_per_gpu=job.jobs_per_gpu)
    job.started += time.monotonic() - asked
    if job.use_gpu and device.type == "cpu":
        messages.say_once("cpu", "No GPU was found, so jobs run on the CPU.")
    job.circumstances["device"] = device_name(device)
    with true_fp32():
        yield Dataset(job.spec.input("data"), device, job.spec.reads)


def load_models(job: Job, models: Mapping[str, Architecture], data: Dataset) -> dict[str, Model]:
    """By role, with the weights of the job's input of that name."""
    return {
        role: build_model(architecture, role, data, job.spec.input(role)).eval()
        for role, architecture in models.items()
    }
