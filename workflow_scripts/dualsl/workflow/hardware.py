"""The kind of device and the precision that a job trains with, such as `cuda-bf16`."""

import subprocess
import sys
from functools import cache
from pathlib import Path

from dualsl.files import read_json, write_json
from dualsl.training.settings import Precision

HERE = "here"  # whatever the job itself finds
# Which hardware's result each job of the run is to give, by its spec's path.
CHOICES = Path(".snakemake/dualsl/hardware.json")


def this_hardware(use_gpu: bool, precision: Precision) -> str:
    import torch

    from dualsl.training.devices import uses_bf16

    device = torch.device("cuda" if use_gpu and torch.cuda.is_available() else "cpu")
    return f"{device.type}-{'bf16' if uses_bf16(device, precision) else 'fp32'}"


@cache
def probe(use_gpu: bool, precision: Precision) -> str:
    """For processes that must stay free of torch. It takes seconds."""
    code = (
        f"import sys; sys.path.insert(0, sys.argv[1]); from {__name__} import this_hardware;"
        " print(this_hardware(sys.argv[2] == 'True', sys.argv[3]))"
    )
    words = [sys.executable, "-c", code, str(Path(__file__).parents[2]), str(use_gpu), precision]
    found = subprocess.run(words, capture_output=True, text=True, check=False).stdout.split()
    return found[-1] if found else HERE


def save_choices(choices: dict[str, str]) -> None:
    write_json(CHOICES, {"jobs": choices})


def choice_for(spec_path: Path) -> str | None:
    try:
        return read_json(CHOICES)["jobs"].get(str(spec_path))
    except (OSError, ValueError):
        return None
