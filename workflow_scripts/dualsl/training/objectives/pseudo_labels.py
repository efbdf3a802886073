"""Training for the `plus` arms of labelled text, where there are texts without labels.

In `plus`, the classifier and the generator label each text together, and both learn from that.
In its controls, the classifier labels it alone (self-training).
"""

from collections.abc import Mapping

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from dualsl.data.dataset import Batch
from dualsl.training.objectives import contrast
from dualsl.training.objectives.noisy_sources import with_noisy_side
from dualsl.training.objectives.objective import Context, Objective
from dualsl.training.objectives.unpaired_text import Pool


def build(context: Context, synthetic: float, **options: float) -> Objective:
    """`synthetic` is the number of such texts for each labelled one. `options` are `contrast`'s."""
    supervised = contrast.build(context, **options)
    if not context.data.unpaired["x"]:  # none was left after the filters
        return supervised
    pool = Pool(context.data, "x")

    def objective(models: Mapping, batch: Batch) -> dict[str, Tensor]:
        unlabelled = pool.beside(batch, synthetic).all_rows()
        beliefs = label(models, unlabelled, supervised)
        guessed = unlabelled._replace(y=beliefs.argmax(1))
        logits = models["primal"].logits(with_noisy_side(guessed, "x", supervised.noise)).float()
        further = {
            "primal": cross_entropy(logits, beliefs, reduction="none"),
            "dual": models["dual"].log_prob_and_loss(guessed)[1],
        }
        losses = supervised(models, batch)
        return {role: torch.cat([losses[role], further[role]]) for role in models}

    return objective


def label(models: Mapping, batch: Batch, supervised: contrast.Contrast) -> Tensor:
    """[batch, classes] probabilities. The generator weighs in on the classifier's first two."""
    classifier, generator = models["primal"].eval(), models["dual"].eval()
    with torch.no_grad():
        logits = classifier.logits(batch).float()
        if supervised.weight:
            first, second = logits.topk(2).indices.unbind(1)
            batch = batch._replace(y=first)
            log_odds = supervised.log_odds(generator, batch, generator.log_prob(batch), second)
            logits = logits.scatter_add(1, second[:, None], -log_odds[:, None])
    torch.clear_autocast_cache()  # some versions of torch would reuse casts without gradients
    for model in models.values():
        model.train()
    return logits.softmax(1)
