"""Training curves for TensorBoard."""

from pathlib import Path
from typing import Any


class LiveCurves:
    def __init__(self, folder: Path, first_step: int) -> None:
        from torch.utils.tensorboard import SummaryWriter

        # What an earlier attempt at the job wrote from that step on is no longer shown.
        self.writer = SummaryWriter(str(folder), purge_step=first_step + 1)
        self.last_step = first_step

    def add_losses(self, step: int, losses: dict[str, float]) -> None:
        for role, loss in losses.items():
            self.writer.add_scalar(f"{role}/training loss", loss, step)
        self.writer.flush()

    def add_validations(self, history: list[dict[str, Any]]) -> None:
        if not history or history[-1]["step"] <= self.last_step:
            return
        for record in history:
            if record["step"] > self.last_step:
                name = f"{record['model']}/{record['split']} {record['metric']}"
                self.writer.add_scalar(name, record["value"], record["step"])
        self.last_step = history[-1]["step"]
        self.writer.flush()
