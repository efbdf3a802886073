"""Copying from the source, at no cost to the softmax or the search."""

import torch
from torch import Tensor, nn

from dualsl.data.text.vocabulary import PAD


class Copier(nn.Module):
    """Moves the features toward the softmax's own vectors of the source words that the decoder
    attends to, which raises those words' scores. A gate decides how far.
    """

    in_target: Tensor  # each source word's number in the target's vocabulary

    def __init__(self, source_words: int, gate_inputs: int) -> None:
        super().__init__()
        self.gate = nn.Linear(gate_inputs, 1)
        self.register_buffer("in_target", torch.full((source_words,), PAD), persistent=False)

    def vectors(self, source: Tensor, output_weight: Tensor) -> Tensor:
        """[batch, source] → [batch, source, size], of length 1, or 0 if it cannot be copied."""
        words = self.in_target[source]
        vectors = nn.functional.normalize(nn.functional.embedding(words, output_weight), dim=-1)
        return vectors * (words != PAD)[..., None]

    def forward(self, gate_inputs: Tensor, attention: Tensor, vectors: Tensor) -> Tensor:
        """[batch, length, inputs], [batch, length, source], `vectors` → [batch, length, size]"""
        reach = vectors.size(-1) ** 0.5  # the length of features that are all 1 or −1
        return reach * self.gate(gate_inputs).sigmoid() * (attention @ vectors)
