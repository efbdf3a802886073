"""Training for both `plus` arms of two texts, where there is no unpaired text.

Half of the loss is on sources with some words replaced. The partner comes in at inference: on the
pairs alone, no use of it in training did better on validation data.
"""

from collections.abc import Mapping

import torch
from torch import Tensor

from dualsl.data.dataset import Batch
from dualsl.data.text.scripts import CHARACTER, UNSPACED, pattern
from dualsl.data.text.vocabulary import END, UNK
from dualsl.training.objectives.objective import Context, Objective

# In a script without spaces, each character counts as one.
WORD = pattern(rf"(?={UNSPACED}){CHARACTER}|[\S--{UNSPACED}]+")


def build(context: Context, noise: float) -> Objective:
    def objective(models: Mapping, batch: Batch) -> dict[str, Tensor]:
        losses = {}
        for role, side in (("primal", "x"), ("dual", "y")):
            model, noisy = models[role], with_noisy_side(batch, side, noise)
            clean_loss, noisy_loss = (
                model.log_prob_and_loss(version)[1] for version in (batch, noisy)
            )
            losses[role] = (clean_loss + noisy_loss) / 2
        return losses

    return objective


def with_noisy_side(batch: Batch, side: str, rate: float) -> Batch:
    """Both its tokens and, for a model that asks for it, its raw text."""

    def text(wanted: str) -> list[str]:
        return with_noisy_words(batch.text(side), rate) if wanted == side else batch.text(wanted)

    tokens = with_noise(getattr(batch, side), rate)
    return (
        batch._replace(x=tokens, text=text) if side == "x" else batch._replace(y=tokens, text=text)
    )


def with_noisy_words(texts: list[str], rate: float) -> list[str]:
    words = [word for text in texts for word in WORD.findall(text)]
    if not words:
        return texts
    others = (words[place] for place in torch.randint(len(words), (len(words),)).tolist())
    replaced = iter((torch.rand(len(words)) < rate).tolist())
    return [
        WORD.sub(lambda word: next(others) if next(replaced) else word[0], text) for text in texts
    ]


def with_noise(source: Tensor, rate: float) -> Tensor:
    """That share of the words become others from the batch."""
    is_word = source > END
    words = torch.cat([source[is_word], source.new_tensor([UNK])])
    others = words[torch.randint_like(source, len(words))]
    return others.where(is_word & (torch.rand(source.shape, device=source.device) < rate), source)
