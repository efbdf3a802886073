"""A linear classifier on which n-grams a text has."""

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, embedding_bag

from dualsl.data.dataset import Split
from dualsl.data.text.vocabulary import PAD

LONGEST = 3  # words of an n-gram
WORD_BITS = 21  # of a word's number, so that three fit in one key
NO_KEY = torch.iinfo(torch.int64).max
# These bound the time and memory of fitting.
MOST_TEXTS, MOST_CLASSES, MOST_SCORES = 50_000, 100, 2_000_000
VOTES = torch.linspace(0.05, 1.5, 30)


def ngrams_of(tokens: Tensor) -> Tensor:
    """[batch, length] → a key for each different n-gram of each text, and otherwise `NO_KEY`."""
    keys, found = torch.zeros_like(tokens), []
    for skipped in range(min(LONGEST, tokens.size(1))):
        last = tokens[:, skipped:]
        keys = (keys[:, : last.size(1)] << WORD_BITS) + last
        found.append(keys.masked_fill(last == PAD, NO_KEY))
    keys = torch.cat(found, 1).sort().values
    keys[:, 1:].masked_fill_(keys[:, 1:] == keys[:, :-1], NO_KEY)
    return keys


class NgramClassifier(nn.Module):
    keys: Tensor
    scores: Tensor
    prior: Tensor
    votes: Tensor

    def __init__(self, ngrams: int, classes: int) -> None:
        super().__init__()
        rows = min(ngrams, MOST_SCORES // classes) + 1  # the last stays empty
        self.register_buffer("keys", torch.full((rows,), NO_KEY))  # rising
        self.register_buffer("scores", torch.zeros(rows, classes))
        self.register_buffer("prior", torch.zeros(classes))
        self.register_buffer("votes", torch.full((2,), 0.5))  # of a network's logits, and its own

    def forward(self, tokens: Tensor) -> Tensor:
        """[batch, length] → logits [batch, classes]"""
        keys = ngrams_of(tokens)
        rows = torch.searchsorted(self.keys, keys)
        rows = rows.where(self.keys[rows] == keys, len(self.keys) - 1)
        return self.prior + embedding_bag(rows, self.scores, mode="sum")

    def joined(self, logits: Tensor, tokens: Tensor) -> Tensor:
        """With a network's logits for the same texts."""
        return self.votes[0] * logits + self.votes[1] * self(tokens)

    def choose_votes(self, theirs: Tensor, own: Tensor, labels: Tensor) -> None:
        """Those that make the labels likeliest. On few texts a network is sure, and often wrong."""
        pairs = torch.cartesian_prod(VOTES, VOTES)
        losses = [cross_entropy(first * theirs + second * own, labels) for first, second in pairs]
        self.votes.copy_(pairs[torch.stack(losses).argmin()])

    def fit(self, split: Split) -> None:
        from dualsl.models.text.ngram_fitting import commonest, regress  # SciPy is slow to import

        texts, labels = [], []
        for batch in split.batches("x", limit=MOST_TEXTS):
            texts += [keys[keys != NO_KEY] for keys in ngrams_of(batch.x).cpu().numpy()]
            labels += batch.y.tolist()
        keys, present = commonest(texts, len(self.keys) - 1)
        scores, prior = regress(present, labels, len(self.prior))
        self.keys[: len(keys)] = torch.from_numpy(keys)
        self.scores[: len(keys)] = torch.from_numpy(scores)
        self.prior.copy_(torch.from_numpy(prior))
