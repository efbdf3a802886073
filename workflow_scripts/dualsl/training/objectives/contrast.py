"""Training for `plus`: the generator learns to tell labels apart by Bayes' rule, as its partner
does, so that dual inference has a second opinion worth asking.
"""

from collections.abc import Mapping

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from dualsl.data.dataset import Batch
from dualsl.data.text.vocabulary import PAD
from dualsl.training.objectives.objective import Context, Objective


def build(context: Context, contrast: float, sharpness: float) -> Objective:
    log_prior = torch.tensor(context.data.sides["y"].class_prior, device=context.data.device).log()

    def objective(models: Mapping, batch: Batch) -> dict[str, Tensor]:
        classifier, generator = models["primal"], models["dual"]
        log_probs = classifier.logits(batch).float().log_softmax(1)
        # The label that the classifier is likeliest to take for the right one.
        rival = log_probs.detach().scatter(1, batch.y[:, None], -torch.inf).argmax(1)
        right, generator_loss = generator.log_prob_and_loss(batch)
        wrong = generator.log_prob(batch._replace(y=rival))
        log_odds = right + log_prior[batch.y] - wrong - log_prior[rival]
        # Words are not independent evidence, so a long text's odds are tempered.
        log_odds = sharpness * log_odds * (batch.x != PAD).sum(1).rsqrt()
        return {
            "primal": -log_probs.gather(1, batch.y[:, None])[:, 0],
            "dual": generator_loss - contrast * logsigmoid(log_odds),
        }

    return objective
