"""The likeliest next words, or a random one, computing only the clusters that matter."""

import torch
from torch import Tensor

from dualsl.data.text.vocabulary import END, PAD
from dualsl.models.text.softmax import Level, all_log_probs

BLOCK = 32


def top(values: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """`topk` of each row of a matrix. On a CPU it first finds the blocks that can hold them."""
    rows, columns = values.shape
    blocks = columns // BLOCK
    if values.is_cuda or blocks <= 4 * count:
        return values.topk(min(count, columns))
    # Strided blocks, since a maximum across rows of memory is the fast one.
    peaks = values[:, : blocks * BLOCK].unflatten(1, (BLOCK, blocks)).amax(1)
    places = peaks.topk(count, sorted=False).indices[..., None] + blocks * torch.arange(BLOCK)
    rest = torch.arange(blocks * BLOCK, columns).expand(rows, -1)
    places = torch.cat([places.flatten(1), rest], 1)
    best, among = values.gather(1, places).topk(count)
    return best, places.gather(1, among)


def first_step(levels: list[Level], features: Tensor) -> tuple[Tensor, list[Level]]:
    """The head's log-probabilities, and the clusters. A GPU takes all words in one step, since it
    would have to wait to learn which clusters matter.
    """
    if features.is_cuda:
        return all_log_probs(levels, features), []
    return levels[0].log_probs(features), levels[1:]


def add_scores(log_probs: Tensor, scores: Tensor, must_end: Tensor, end: int) -> None:
    """In place, [batch, beam, choices] + [batch, beam]. Where `must_end`, only `end` stays open."""
    ending = log_probs[..., end] + scores
    log_probs += scores.masked_fill(must_end[:, None], -torch.inf)[..., None]
    log_probs[..., end] = ending


def best_continuations(
    levels: list[Level], features: Tensor, scores: Tensor, must_end: Tensor, width: int
) -> tuple[Tensor, Tensor, Tensor]:
    """The `width` best ways to extend each sentence's hypotheses by a word, exactly.

    [batch, beam, size], [batch, beam], [batch] → new scores, parents and words, each [batch, width]
    """
    totals, tails = first_step(levels, features)
    add_scores(totals, scores, must_end, END)
    totals[..., PAD] = -torch.inf
    choices = totals.size(-1)
    clusters = totals[..., choices - len(tails) :].clone()
    totals[..., choices - len(tails) :] = -torch.inf
    best, places = top(totals.flatten(1), width)
    parents, words = places // choices, places % choices
    for tail, ceiling in zip(tails, clusters.unbind(-1), strict=True):
        # No word is likelier than its cluster, so most hypotheses need no second step.
        floor = best[:, -1:] if best.size(1) == width else best.new_full((len(best), 1), -torch.inf)
        hopeful = (ceiling > floor).nonzero(as_tuple=True)
        within = tail.log_probs(features[hopeful])
        better = (within.amax(1) + ceiling[hopeful] > floor[hopeful[0], 0]).nonzero()[:, 0]
        if len(better):
            hopeful = tuple(index[better] for index in hopeful)
            found, tail_words = top(within[better], width)
            shape = (*scores.shape, found.size(1))
            rivals = best.new_full(shape, -torch.inf)
            rivals[hopeful] = found + ceiling[hopeful][:, None]
            their_words = words.new_full(shape, END).index_put_(hopeful, tail_words + tail.first)
            their_parents = torch.arange(shape[1], device=best.device).repeat_interleave(shape[2])
            best, places = top(torch.cat([best, rivals.flatten(1)], 1), width)
            words = torch.cat([words, their_words.flatten(1)], 1).gather(1, places)
            parents = torch.cat([parents, their_parents.expand(shape[0], -1)], 1).gather(1, places)
    return best, parents, words


def draw(log_probs: Tensor, uniform: Tensor) -> Tensor:
    """A choice from each of [rows, choices], which need not sum to one, by noise [rows]."""
    totals = log_probs.softmax(1).cumsum_(1)
    return torch.searchsorted(totals, (1 - uniform[:, None]) * totals[:, -1:])[:, 0]


def draw_words(levels: list[Level], features: Tensor) -> Tensor:
    """[rows, size] → [rows], never padding."""
    noise = torch.rand(2, len(features), device=features.device)
    log_probs, tails = first_step(levels, features)
    log_probs[:, PAD] = -torch.inf
    choices = draw(log_probs, noise[0])
    words = choices.clone()
    for cluster, tail in enumerate(tails, log_probs.size(1) - len(tails)):
        rows = (choices == cluster).nonzero()[:, 0]
        words[rows] = tail.first + draw(tail.log_probs(features[rows]), noise[1, rows])
    return words
