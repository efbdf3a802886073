"""The output layer of a text model, which is most of its cost."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from dualsl.data.text.vocabulary import END, PAD
from dualsl.models.kernels.alignment import aligned
from dualsl.models.kernels.precision import autocast

CLUSTER_BIAS = 3.0  # a cluster starts as likely as twenty common words
BITS_A_NAT = 1 / math.log(2)
ROW_MULTIPLE = 16  # a CPU compiles and keeps a bf16 kernel for each shape that it meets


class _TargetLogProb(torch.autograd.Function):
    """log softmax(features @ weight.T + bias) at the targets.

    Autograd would fill four [tokens, vocabulary] arrays. This fills one, works on it in place,
    and leaves the division by each row's total to the small arrays of the backward pass.
    """

    @staticmethod
    def forward(
        ctx: Any, features: Tensor, weight: Tensor, bias: Tensor, targets: Tensor
    ) -> Tensor:
        # In bits, since a CPU takes powers of 2 twice as fast as those of e.
        scores = torch.addmm(bias * BITS_A_NAT, features, weight.t(), alpha=BITS_A_NAT)
        chosen, highest = scores.gather(1, targets[:, None]), scores.amax(1, keepdim=True)
        totals = scores.sub_(highest).exp2_().sum(1, keepdim=True)
        errors = scores.scatter_add_(1, targets[:, None], -totals)
        ctx.save_for_backward(features, weight, errors, totals)
        exact = torch.promote_types(scores.dtype, torch.float32)
        return (chosen.to(exact) - highest - totals.to(exact).log2())[:, 0] / BITS_A_NAT

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        features, weight, errors, totals = ctx.saved_tensors
        scale = (-upstream[:, None] / totals).to(errors.dtype)
        return (
            errors @ weight * scale,
            errors.t() @ (features * scale),
            (scale.t() @ errors)[0],
            None,
        )


def target_log_prob(features: Tensor, weight: Tensor, bias: Tensor, targets: Tensor) -> Tensor:
    features, weight, bias = map(autocast, (aligned(features), aligned(weight), bias))
    rows = len(targets)
    if features.is_cpu and features.dtype == torch.bfloat16 and (spare := -rows % ROW_MULTIPLE):
        features = nn.functional.pad(features, (0, 0, 0, spare))
        targets = nn.functional.pad(targets, (0, spare))
    with torch.autocast(features.device.type, enabled=False):
        log_probs: Tensor = _TargetLogProb.apply(features, weight, bias, targets)
    return log_probs[:rows]


def target_margin(features: Tensor, weight: Tensor, bias: Tensor, targets: Tensor) -> Tensor:
    weights = nn.functional.embedding(targets, weight) - weight.mean(0)
    return (features * weights).sum(-1) + bias[targets] - bias.mean()


class Level(NamedTuple):
    """One softmax: over the commonest words and the clusters, or over one cluster's words."""

    weight: Tensor
    bias: Tensor
    first: int  # the number of its first word

    def log_probs(self, features: Tensor) -> Tensor:
        """[..., size] → [..., choices] in fp32"""
        scores = nn.functional.linear(features, self.weight, self.bias)
        return scores.log_softmax(-1, torch.promote_types(scores.dtype, torch.float32))


class Softmax(nn.Module):
    """A distribution over the vocabulary, with its own matrix or tied to an embedding.

    With `cutoffs`, a rarer word is predicted in two steps: its cluster, then the word within it
    (Grave et al. 2017). That is still normalised exactly, and most tokens need only the first step.
    """

    def __init__(self, embedding: nn.Embedding, tied: bool, cutoffs: Sequence[int] = ()) -> None:
        super().__init__()
        words, size = embedding.weight.shape
        self.starts = [0, *(cutoff for cutoff in cutoffs if cutoff < words)]
        self.sizes = [end - start for start, end in pairwise([*self.starts, words])]
        self.weight = embedding.weight if tied else nn.Parameter(torch.randn(words, size) / size)
        self.bias = nn.Parameter(torch.zeros(words))
        if clusters := len(self.sizes) - 1:
            self.cluster_weight = nn.Parameter(torch.randn(clusters, size) / size)
            self.cluster_bias = nn.Parameter(torch.full((clusters,), CLUSTER_BIAS))

    @torch.no_grad()
    def start_from_frequencies(self, tokens: Tensor) -> None:
        """Sets the biases to predict each word as often as it comes among the padded `tokens`."""
        counts = 1 + tokens[tokens != PAD].bincount(minlength=len(self.bias))
        common, *tails = counts.split(self.sizes)
        shares = [common / counts.sum(), *(tail / tail.sum() for tail in tails)]
        self.bias.copy_(torch.cat(shares).log())
        if tails:
            self.cluster_bias.copy_(
                torch.stack([tail.sum() / counts.sum() for tail in tails]).log()
            )

    def levels(self) -> list[Level]:
        """The head first. Its last choices are the clusters."""
        if len(self.sizes) == 1:
            return [Level(self.weight, self.bias, 0)]
        common, *tails = map(
            Level, self.weight.split(self.sizes), self.bias.split(self.sizes), self.starts
        )
        weight = torch.cat([common.weight, self.cluster_weight])
        return [Level(weight, torch.cat([common.bias, self.cluster_bias]), 0), *tails]

    def forward(self, features: Tensor, targets: Tensor) -> Tensor:
        """The targets' log-probabilities: [tokens, size], [tokens] → [tokens]"""
        return self._sum_over_levels(target_log_prob, features, targets)

    def margin(self, features: Tensor, targets: Tensor) -> Tensor:
        """How far each target's score lies above the mean score. Label smoothing by ε adds ε times
        this to the loss, so it needs no pass over the vocabulary.
        """
        return self._sum_over_levels(target_margin, features, targets)

    def _sum_over_levels(self, measure: Callable, features: Tensor, targets: Tensor) -> Tensor:
        head, *tails = self.levels()
        if not tails:
            return measure(features, head.weight, head.bias, targets)
        clusters = torch.stack([targets >= tail.first for tail in tails]).sum(0)
        choices = torch.where(clusters > 0, clusters + self.sizes[0] - 1, targets)
        total: Tensor = measure(features, head.weight, head.bias, choices)
        if features.is_cuda:  # every cluster for every token, which is faster than waiting to count
            for cluster, tail in enumerate(tails, 1):
                words = (targets - tail.first).clamp(0, len(tail.bias) - 1)
                total = total + measure(features, tail.weight, tail.bias, words) * (
                    clusters == cluster
                )
            return total
        common, *counts = clusters.bincount(minlength=len(self.sizes)).tolist()
        rare = clusters.argsort(stable=True)[common:]
        parts = features.index_select(0, rare).split(counts), targets[rare].split(counts)
        within = [
            measure(tail_features, tail.weight, tail.bias, words - tail.first)
            for tail, tail_features, words in zip(tails, *parts, strict=True)
        ]
        return total.index_add(0, rare, torch.cat(within))

    def log_prob(self, features: Tensor) -> Tensor:
        """Of every word: [..., size] → [..., vocabulary]"""
        return all_log_probs(self.levels(), features)


def all_log_probs(levels: list[Level], features: Tensor) -> Tensor:
    head, *tails = (level.log_probs(features) for level in levels)
    common, *clusters = head.split([head.size(-1) - len(tails), *[1] * len(tails)], -1)
    return torch.cat([common, *map(torch.add, clusters, tails)], -1) if tails else head


def previous_tokens(tokens: Tensor) -> Tensor:
    """[batch, length]: what a decoder reads before each token."""
    return nn.functional.pad(tokens[:, :-1], (1, 0), value=END)


def sequence_log_prob(output: Callable, features: Tensor, tokens: Tensor) -> Tensor:
    """[batch, length, size], [batch, length] → [batch], with the end mark and without padding."""
    log_probs: Tensor = output(features.flatten(0, 1), tokens.flatten()).view_as(tokens)
    return log_probs.masked_fill(tokens == PAD, 0).sum(1)
