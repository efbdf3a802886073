"""Batched beam search."""

from typing import Protocol

import torch
from torch import Tensor

from dualsl.data.text.vocabulary import END, PAD
from dualsl.models.kernels.waits import drops_finished
from dualsl.models.text.encoder_decoder import EncoderDecoder, select
from dualsl.models.text.next_words import best_continuations


def length_limits(source: Tensor, room: int = 0) -> Tensor:
    """The most tokens of each translation, end mark included. An empty source gets only that."""
    return (2 * (source != PAD).sum(1) + 10).clamp(min=room).masked_fill(source[:, 0] == END, 1)


class Hypotheses(Protocol):
    """What a model holds of each sentence's unfinished outputs. It starts with one, still empty."""

    end: int
    filler: int  # the token that pads an output

    def extend(
        self, previous: Tensor, scores: Tensor, must_end: Tensor, width: int
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Reads the last tokens [batch, beam], and answers as `best_continuations` does."""

    def keep(self, sentences: Tensor, parents: Tensor) -> None:
        """Goes on with those sentences, and with their hypotheses [sentences, beam]."""


class BuiltInHypotheses:
    end, filler = END, PAD

    def __init__(self, decoder: EncoderDecoder, source: Tensor) -> None:
        self.decoder, self.levels = decoder, decoder.output.levels()
        self.memory, self.state = decoder.encode(source)

    def extend(
        self, previous: Tensor, scores: Tensor, must_end: Tensor, width: int
    ) -> tuple[Tensor, Tensor, Tensor]:
        features, self.state = self.decoder.step(self.memory, self.state, previous)
        return best_continuations(self.levels, features, scores, must_end, width)

    def keep(self, sentences: Tensor, parents: Tensor) -> None:
        if len(sentences) < len(self.state):
            self.memory = select(self.memory, sentences)
        self.state = self.state[sentences[:, None], parents]


@torch.no_grad()
def beam_search(
    decoder: EncoderDecoder, source: Tensor, width: int, limits: Tensor, keep: int = 1
) -> tuple[Tensor, Tensor]:
    return search(BuiltInHypotheses(decoder, source), width, limits, keep)


@torch.no_grad()
def search(hypotheses: Hypotheses, width: int, limits: Tensor, keep: int) -> tuple[Tensor, Tensor]:
    """The best translations [batch, keep, length], and their log-probabilities over length.

    A hypothesis that ends keeps its place in the beam, which so narrows until all have ended.
    `limits` [batch] caps each translation's length, end mark included. No result depends on the
    other sentences in the batch.
    """
    device, count = limits.device, len(limits)
    best = limits.new_full((count, keep, int(limits.max())), hypotheses.filler)
    best_scores = torch.full((count, keep), -torch.inf, device=device)

    # One row for each sentence that is still being searched.
    active = torch.arange(count, device=device)
    places = torch.full_like(active, width)
    tokens = limits.new_full((count, 1, 1), hypotheses.end)
    scores = torch.zeros(count, 1, device=device)
    for length in range(1, best.size(2) + 1):
        scores, parents, chosen = hypotheses.extend(
            tokens[..., -1], scores, limits == length, width
        )
        rows = torch.arange(len(active), device=device)[:, None]
        tokens = torch.cat([tokens[rows, parents], chosen[..., None]], -1)

        ranks = torch.arange(scores.size(1), device=device)
        scores.masked_fill_(ranks >= places[:, None], -torch.inf)
        ended = (chosen == hypotheses.end) & scores.isfinite()
        rivals = torch.cat([best[active, :, :length], tokens[..., 1:]], 1)
        rival_scores = torch.cat(
            [best_scores[active], (scores / length).where(ended, -torch.inf)], 1
        )
        rival_scores, winners = rival_scores.sort(descending=True, stable=True)
        best_scores[active] = rival_scores[:, :keep]
        best[active, :, :length] = rivals[rows, winners[:, :keep]]
        places -= ended.sum(1)
        scores.masked_fill_(ended, -torch.inf)

        if not drops_finished(length, device):
            hypotheses.keep(rows[:, 0], parents)
            continue
        # Scores only fall, so a hypothesis can do no better than its score over the limit.
        can_win = scores.amax(1) / limits > best_scores[active, -1]
        open_places = (places * can_win).cpu()
        if not (width := int(open_places.max())):
            break
        hopeful = open_places.nonzero()[:, 0].to(device, non_blocking=True)
        if width < scores.size(1):  # every beam has narrowed
            scores, alive = scores.topk(width)
            parents, tokens = parents[rows, alive], tokens[rows, alive]
        hypotheses.keep(hopeful, parents[hopeful])
        if len(hopeful) < len(active):
            active, places, limits = active[hopeful], places[hopeful], limits[hopeful]
            tokens, scores = tokens[hopeful], scores[hopeful]
    return best[..., : int((best != hypotheses.filler).sum(-1).max())], best_scores
