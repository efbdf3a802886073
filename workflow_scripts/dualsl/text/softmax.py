"""The output layer of a text model, which is most of its cost."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from dualsl.text.vocabulary import END, PAD


class _TargetLogProb(torch.autograd.Function):
    """log softmax(features @ weight.T + bias) at the targets.

    Autograd would fill four [tokens, vocabulary] arrays. This fills one and works on it in place.
    """

    @staticmethod
    def forward(
        ctx: Any, features: Tensor, weight: Tensor, bias: Tensor, targets: Tensor
    ) -> Tensor:
        scores = torch.addmm(bias, features, weight.t())
        chosen, highest = scores.gather(1, targets[:, None]).squeeze(1), scores.amax(1)
        probs = torch.softmax(scores, 1, out=scores)
        # The likeliest word's probability cannot underflow, so it gives the normaliser safely.
        exact = torch.promote_types(scores.dtype, torch.float32)
        log_probs = chosen.to(exact) - highest.to(exact) + probs.amax(1).to(exact).log()
        errors = probs.scatter_add_(1, targets[:, None], probs.new_full((len(targets), 1), -1))
        ctx.save_for_backward(features, weight, errors)
        return log_probs

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        features, weight, errors = ctx.saved_tensors
        scale = -upstream.to(errors.dtype)[:, None]
        return (
            errors @ weight * scale,
            errors.t() @ (features * scale),
            (scale.t() @ errors)[0],
            None,
        )


class Softmax(nn.Module):
    """A full softmax over the vocabulary, with its own matrix or tied to an embedding."""

    def __init__(self, embedding: nn.Embedding, tied: bool) -> None:
        super().__init__()
        words, size = embedding.weight.shape
        self.weight = embedding.weight if tied else nn.Parameter(torch.randn(words, size) / size)
        self.bias = nn.Parameter(torch.zeros(words))

    def forward(self, features: Tensor, targets: Tensor) -> Tensor:
        """[tokens, size], [tokens] → [tokens]"""
        device = features.device.type
        inputs = [features, self.weight, self.bias]
        if torch.is_autocast_enabled(device):
            inputs = [tensor.to(torch.get_autocast_dtype(device)) for tensor in inputs]
        with torch.autocast(device, enabled=False):
            log_probs: Tensor = _TargetLogProb.apply(*inputs, targets)
        return log_probs

    def margin(self, features: Tensor, targets: Tensor) -> Tensor:
        """How far each target's score lies above the mean score. Label smoothing by ε adds ε times
        this to the loss, so it needs no pass over the vocabulary.
        """
        weights = nn.functional.embedding(targets, self.weight) - self.weight.mean(0)
        return (features * weights).sum(-1) + self.bias[targets] - self.bias.mean()

    def log_prob(self, features: Tensor) -> Tensor:
        """[tokens, size] → [tokens, vocabulary]"""
        return nn.functional.linear(features, self.weight, self.bias).log_softmax(-1)


class AdaptiveSoftmax(nn.AdaptiveLogSoftmaxWithLoss):
    """Rare words share clusters (Grave et al. 2017). Still normalised exactly, and cheaper."""

    def forward(self, features: Tensor, targets: Tensor) -> Tensor:  # type: ignore[override]
        with torch.autocast(features.device.type, enabled=False):
            return super().forward(features.float(), targets).output


def previous_tokens(tokens: Tensor) -> Tensor:
    """[batch, length]: what a decoder reads before each token."""
    return nn.functional.pad(tokens[:, :-1], (1, 0), value=END)


def sequence_log_prob(output: Callable, features: Tensor, tokens: Tensor) -> Tensor:
    """[batch, length, size], [batch, length] → [batch], with the end mark and without padding."""
    log_probs: Tensor = output(features.flatten(0, 1), tokens.flatten()).view_as(tokens)
    return log_probs.masked_fill(tokens == PAD, 0).sum(1)


def perplexity(log_probs: Tensor, tokens: int) -> float:
    return (-log_probs.double().sum() / tokens).exp().item()
