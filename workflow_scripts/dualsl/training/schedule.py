"""Learning-rate schedules, and the record of validation scores that drives them."""

import math
from dataclasses import dataclass

from dualsl.training.settings import Optimizer


@dataclass
class Plateau:
    """The paper's schedule: lower the rate at each stall for as long as that brings a new best,
    then freeze the embeddings, then stop. Other schedules only use it to track the best score.
    """

    best: float = -math.inf
    waited: int = 0
    decays: int = 0
    decay_helped: bool = True
    frozen: bool = False
    finished: bool = False

    def observe(self, score: float, settings: Optimizer) -> bool:
        """Takes a validation score (more is better), and says whether it is the best so far."""
        if score > self.best:
            self.best, self.waited, self.decay_helped = score, 0, True
            return True
        self.waited += 1
        if settings.schedule == "plateau" and self.waited == settings.patience:
            self.waited = 0
            if self.decay_helped and self.decays != settings.max_decays:
                self.decays, self.decay_helped = self.decays + 1, False
            elif settings.freeze_embeddings and not self.frozen:
                self.frozen = True
            else:
                self.finished = True
        return False


def learning_rate(settings: Optimizer, step: int, steps: int, decays: int) -> float:
    """The rate for `step`, counted from 0, of a run of `steps`."""
    if step < settings.warmup:
        return settings.warmup_rate or settings.rate * (step + 1) / settings.warmup
    if settings.schedule == "linear":
        return settings.rate * (steps - step) / (steps - settings.warmup)
    times_lowered = {
        "constant": 0,
        "exponential": step,
        "milestones": sum(step >= milestone for milestone in settings.milestones),
        "plateau": decays,
    }
    return settings.rate * settings.factor ** times_lowered[settings.schedule]
