"""Training for the `plus` arms of two texts, where there is unpaired text.

In `plus`, each model learns to recover real text from its partner's translation of it (Sennrich et
al. 2016). Both improve at every step, and so do the translations. In its controls, each model
learns from its own baseline's translations instead, which costs the same (self-training; He et al.
2020). That teacher stays fixed, since a model that follows itself drifts, and loses several BLEU.
"""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor

from dualsl.data.dataset import Batch, Split
from dualsl.data.sides import SIDES_OF_ROLE, Side
from dualsl.models.building import target_of
from dualsl.models.kernels.dropout import set_dropout
from dualsl.models.model import Decoding, Model
from dualsl.models.text.beam_outputs import Beams
from dualsl.training.objectives import noisy_sources
from dualsl.training.objectives.noisy_sources import with_noisy_side
from dualsl.training.objectives.objective import Context, Objective
from dualsl.training.objectives.unpaired_text import Pool

PARTNER = {"primal": "dual", "dual": "primal"}
SOURCE = {role: str(SIDES_OF_ROLE[role][0]) for role in PARTNER}


def build(
    context: Context, noise: float, synthetic: float, by_partner: bool, dropout: float | None = None
) -> Objective:
    """`synthetic` is the number of such pairs for each real one."""
    if not any(context.data.unpaired.values()):  # none was left after the filters
        return noisy_sources.build(context, noise)
    pools = {side: Pool(context.data, side) for side in "xy"}
    baselines = {} if by_partner else context.starts()

    def objective(models: Mapping, batch: Batch) -> dict[str, Tensor]:
        losses = {}
        for role, model in models.items():
            teacher = PARTNER[role] if by_partner else role
            texts = pools[SOURCE[teacher]].beside(batch, synthetic)
            teachers = models if by_partner else baselines
            made = translated(teachers[teacher], texts, target_of(teacher, context.data))
            if dropout is not None:
                set_dropout(model, dropout)
            noisy = (with_noisy_side(pairs, SOURCE[role], noise) for pairs in made)
            losses[role] = torch.cat([model.log_prob_and_loss(part)[1] for part in (batch, *noisy)])
        return losses

    return objective


def translated(model: Model, texts: Split, target: Side) -> list[Batch]:
    """The texts, each paired with the model's greedy translation."""
    with torch.autocast(texts.x.device.type, enabled=False):
        outputs = model.outputs(texts, target, Decoding(beam=1))
        assert isinstance(outputs, Beams)
        parts = list(map(outputs.candidate_pairs, outputs.beams))
    model.train()
    return [without_runaways(part, target.name) for part in parts]


def without_runaways(pairs: Split, written: str) -> Batch:
    """A translation far longer for its source than the others most likely repeats itself."""
    lengths = pairs.lengths("yx" if written == "y" else "xy") + 2  # which spares very short ones
    ratios = lengths[:, 0] / lengths[:, 1]
    return pairs.take(np.flatnonzero(ratios <= 1.5 * np.median(ratios)))
