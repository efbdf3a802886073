"""Training for the `plus` arms of labelled text.

The generator learns to tell labels apart by Bayes' rule, as its partner does, so that dual
inference has a second opinion worth asking. In the controls, that loss has no weight. In all,
the classifier reads texts with some words replaced, or it would overfit in the further epochs.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from dualsl.data.dataset import Batch
from dualsl.data.text.vocabulary import PAD
from dualsl.models.model import Model
from dualsl.training.objectives.noisy_sources import with_noisy_side
from dualsl.training.objectives.objective import Context


def build(context: Context, contrast: float, sharpness: float, noise: float) -> "Contrast":
    log_prior = torch.tensor(context.data.sides["y"].class_prior, device=context.data.device).log()
    return Contrast(log_prior, contrast, sharpness, noise)


@dataclass
class Contrast:
    log_prior: Tensor
    weight: float
    sharpness: float
    noise: float

    def __call__(self, models: Mapping, batch: Batch) -> dict[str, Tensor]:
        classifier, generator = models["primal"], models["dual"]
        noisy = with_noisy_side(batch, "x", self.noise)
        log_probs = classifier.logits(noisy).float().log_softmax(1)
        right, generator_loss = generator.log_prob_and_loss(batch)
        if self.weight:
            # The label that the classifier is likeliest to take for the right one.
            rival = log_probs.detach().scatter(1, batch.y[:, None], -torch.inf).argmax(1)
            log_odds = self.log_odds(generator, batch, right, rival)
            generator_loss = generator_loss - self.weight * logsigmoid(log_odds)
        return {"primal": -log_probs.gather(1, batch.y[:, None])[:, 0], "dual": generator_loss}

    def log_odds(self, generator: Model, batch: Batch, log_probs: Tensor, rival: Tensor) -> Tensor:
        """The generator's, of the batch's labels, which give `log_probs`, against `rival`."""
        against = generator.log_prob(batch._replace(y=rival))
        log_odds = log_probs + self.log_prior[batch.y] - against - self.log_prior[rival]
        # Words are not independent evidence, so a long text's odds are tempered.
        return self.sharpness * log_odds * (batch.x != PAD).sum(1).rsqrt()
