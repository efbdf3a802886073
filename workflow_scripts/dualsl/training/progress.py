"""Progress as plain lines, which stay readable when jobs share a terminal or write to a log."""

import logging
import time
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import Any

from torch import Tensor

from dualsl.files import write_json
from dualsl.training.live_curves import LiveCurves

log = logging.getLogger(__name__)

SECONDS_BETWEEN_LINES = 20


class Progress:
    def __init__(
        self, roles: list[str], first_step: int, steps: int, folder: Path, curves: Path | None
    ) -> None:
        self.folder = folder
        self.curves = LiveCurves(curves, first_step) if curves else None
        self.roles, self.first_step, self.steps = roles, first_step, steps
        self.total: Tensor | float = 0.0
        self.last_step = first_step
        self.started = self.last_line = time.monotonic()

    def advance(self, step: int, losses: Tensor, history: list[dict[str, Any]]) -> None:
        """Takes each model's loss at this step. A line shows the mean since the line before."""
        if self.curves:
            self.curves.add_validations(history)
        self.total = total = losses + self.total
        if step < self.steps and time.monotonic() - self.last_line < SECONDS_BETWEEN_LINES:
            return
        means = (total / (step - self.last_step)).tolist()
        if self.curves:
            self.curves.add_losses(step, dict(zip(self.roles, means, strict=True)))
        latest = {
            record["model"]: f" (valid {record['metric']} {record['value']:.2f})"
            for record in history
            if record["split"] == "valid"
        }
        figures = ", ".join(
            f"{role} loss {loss:.3g}{latest.get(role, '')}"
            for role, loss in zip(self.roles, means, strict=True)
        )
        self.total, self.last_step, self.last_line = 0.0, step, time.monotonic()
        seconds_a_step = (self.last_line - self.started) / (step - self.first_step)
        left = timedelta(seconds=round(seconds_a_step * (self.steps - step)))
        log.info("step %d/%d, %s, %s left", step, self.steps, figures, left)
        with suppress(OSError):  # for `dualsl status`, which can do without it
            pace = {"step": step, "steps": self.steps, "seconds_a_step": seconds_a_step}
            write_json(self.folder / "progress.json", pace)
