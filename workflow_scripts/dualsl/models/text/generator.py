"""The generator of a text for a label."""

from typing import Any

import torch
from torch import Tensor

from dualsl.data.dataset import Batch, Split
from dualsl.data.sides import Side
from dualsl.data.text.vocabulary import END, PAD, UNK
from dualsl.models.kernels.waits import drops_finished
from dualsl.models.model import Decoding
from dualsl.models.noise import noise_by_row
from dualsl.models.text.language_model import LanguageModel
from dualsl.models.text.next_words import draw

WORDS_AT_ONCE = {"cpu": 128, "cuda": 4096}  # on a CPU, their distributions stay in the cache


class TextGenerator(LanguageModel):
    def __init__(self, target: Side, classes: int, **sizes: Any) -> None:
        super().__init__(target.name, len(target.vocabulary), classes=classes, **sizes)
        self.vocabulary = target.vocabulary

    def loss_scale(self, batch: Batch) -> Tensor:
        """The mean over tokens, as in the authors' code."""
        return 1 / (batch.x != PAD).sum(1)

    def generate(self, split: Split, decoding: Decoding) -> list[str]:
        labels = torch.tensor(split.y.values, device=split.y.device)
        texts = write_texts(self, labels, decoding.length, decoding.temperature, decoding.seed)
        return [" ".join(self.vocabulary.decode(tokens)) for tokens in texts.tolist()]


@torch.no_grad()
def write_texts(
    model: LanguageModel, labels: Tensor, length: int, temperature: float, seed: int
) -> Tensor:
    """Padded tokens [labels, up to length + 1], never UNK. One seed gives every model one noise."""
    model.eval()
    noise = noise_by_row(len(labels), (length,), seed).T
    columns, state = [torch.full_like(labels, END)], None
    ended = torch.zeros_like(labels, dtype=torch.bool)
    going = torch.arange(len(labels), device=labels.device)
    for position, uniform in enumerate(noise.to(labels.device), 1):
        features, state = model.features(columns[-1][:, None], labels, state)
        words = torch.full_like(labels, PAD)
        for rows in going.split(WORDS_AT_ONCE[labels.device.type]):
            log_probs = model.output.log_prob(features[rows, 0])
            log_probs[:, PAD] = log_probs[:, UNK] = -torch.inf
            words[rows] = draw(log_probs.div_(temperature), uniform[rows])
        columns.append(words.masked_fill_(ended, PAD))
        ended = ended | (words == END)
        if drops_finished(position, labels.device):
            going = (~ended).nonzero()[:, 0]
            if not len(going):
                break
    return torch.stack([*columns[1:], torch.where(ended, PAD, END)], 1)
