"""What a step is handed."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dualsl.workflow.spec import Spec


@dataclass
class Job:
    spec: Spec
    folder: Path  # empty; the step writes its result here
    checkpoints: Path
    use_gpu: bool
    threads: int
    checkpoint_seconds: float
    jobs_per_gpu: int
    tensorboard: bool = False
    train: Callable | None = None  # in place of the training loop, in a rehearsal

    # For the result's provenance, filled in by the step.
    started: float = field(default_factory=time.monotonic)  # moved to count only time at work
    circumstances: dict[str, Any] = field(default_factory=dict)
