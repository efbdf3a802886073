"""Training curves for TensorBoard."""

from pathlib import Path
from typing import Any


class LiveCurves:
    def __init__(self, folder: Path, first_step: int) -> None:
        from torch.utils.tensorboard import SummaryWriter

        # What an earlier attempt at the job wrote from that step on is no longer shown.
        self.writer = SummaryWriter(str(folder), purge_step=first_step + 1)
        self.last_step = first_step

    def add(self, step: int, losses: dict[str, float], history: list[dict[str, Any]]) -> None:
        for role, loss in losses.items():
            self.writer.add_scalar(f"{role}/training loss", loss, step)
        for record in history:
            if record["step"] > self.last_step:
                name = f"{record['model']}/{record['split']} {record['metric']}"
                self.writer.add_scalar(name, record["value"], record["step"])
        self.last_step = step
        self.writer.flush()
