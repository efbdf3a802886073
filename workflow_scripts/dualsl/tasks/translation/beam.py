"""Batched beam search."""

from typing import Any, Protocol

import torch
from torch import Tensor

from dualsl.text.vocabulary import END, PAD


class Decoder(Protocol):
    def encode(self, source: Tensor) -> tuple[Any, Tensor]:
        """A named tuple of tensors with a row for each sentence, and a state [batch, 1, ...]."""

    def step(self, memory: Any, state: Tensor, previous: Tensor) -> tuple[Tensor, Tensor]:
        """Log-probabilities [batch, beam, words], and the next state [batch, beam, ...]."""


@torch.no_grad()
def beam_search(decoder: Decoder, source: Tensor, width: int, limits: Tensor) -> Tensor:
    """Each source's best translation by log-probability over length, padded: [batch, length].

    A hypothesis that ends keeps its place in the beam, which so narrows until all have ended.
    `limits` [batch] caps each translation's length, end mark included. No result depends on the
    other sentences in the batch.
    """
    device = source.device
    memory, state = decoder.encode(source)
    best = source.new_full((len(source), int(limits.max())), PAD)
    best_score = torch.full((len(source),), -torch.inf, device=device)

    # One row for each sentence that is still being searched.
    active = torch.arange(len(source), device=device)
    places = torch.full_like(active, width)
    tokens = source.new_full((len(source), 1, 1), END)
    scores = torch.zeros(len(source), 1, device=device)
    for length in range(1, best.size(1) + 1):
        log_probs, state = decoder.step(memory, state, tokens[..., -1])
        log_probs[..., PAD] = -torch.inf
        log_probs[limits == length, :, END + 1 :] = -torch.inf
        words = log_probs.size(-1)
        candidates = log_probs.add_(scores[..., None]).flatten(1)
        scores, choices = candidates.topk(min(width, candidates.size(1)))
        rows = torch.arange(len(active), device=device)
        parents, chosen = (rows[:, None], choices // words), choices % words
        tokens, state = torch.cat([tokens[parents], chosen[..., None]], -1), state[parents]

        ranks = torch.arange(scores.size(1), device=device)
        scores.masked_fill_(ranks >= places[:, None], -torch.inf)
        ended = (chosen == END) & scores.isfinite()
        score, which = (scores / length).masked_fill(~ended, -torch.inf).max(1)
        better = score > best_score[active]
        best_score[active[better]] = score[better]
        best[active[better], :length] = tokens[rows, which][better, 1:]
        places -= ended.sum(1)
        scores.masked_fill_(ended, -torch.inf)

        # Scores only fall, so a hypothesis can do no better than its score over the limit.
        hopeful = scores.amax(1) / limits > best_score[active]
        if not hopeful.any():
            break
        if not hopeful.all():
            memory = type(memory)(*(tensor[hopeful] for tensor in memory))
            active, places, limits = active[hopeful], places[hopeful], limits[hopeful]
            tokens, scores, state = tokens[hopeful], scores[hopeful], state[hopeful]
    return best
