"""The LSTM classifier of texts."""

from typing import Literal

import torch
from torch import Tensor, nn

from dualsl.data.dataset import Batch, Split
from dualsl.data.text.vocabulary import PAD
from dualsl.models.classifier import Classifier, labels_of
from dualsl.models.kernels.dropout import Dropout
from dualsl.models.kernels.recurrent import run_recurrent
from dualsl.models.text.embedding import Embedding
from dualsl.models.text.ngram_classifier import MOST_CLASSES, NgramClassifier


class TextClassifier(Classifier):
    """Its n-grams only vote outside training: they fit the training texts too well to leave the
    LSTM anything to learn.
    """

    def __init__(
        self,
        words: int,
        classes: int,
        embedding: int,
        hidden: int,
        pooling: Literal["last", "mean", "max"],
        embedding_dropout: float,
        state_dropout: float,
        ngrams: int = 0,
    ) -> None:
        super().__init__()
        self.pooling = pooling
        self.embedding = Embedding(words, embedding)
        self.embedding_dropout = Dropout(embedding_dropout)
        self.lstm = nn.LSTM(embedding, hidden, batch_first=True)
        self.read_out = nn.Sequential(Dropout(state_dropout), nn.Linear(hidden, classes))
        has_ngrams = ngrams and classes <= MOST_CLASSES
        self.ngrams = NgramClassifier(ngrams, classes) if has_ngrams else None

    def fit_directly(self, split: Split) -> None:
        if self.ngrams:
            self.ngrams.fit(split)

    def calibrate(self, valid: Split) -> None:
        if ngrams := self.ngrams:
            theirs = self.collect(lambda batch: self.lstm_logits(batch.x), valid.batches("x"))
            own = self.collect(lambda batch: ngrams(batch.x), valid.batches("x"))
            ngrams.choose_votes(theirs, own, labels_of(valid).long())

    def replayable(self, batch: Batch) -> bool:
        return True

    def logits(self, batch: Batch) -> Tensor:
        logits = self.lstm_logits(batch.x)
        return self.ngrams.joined(logits, batch.x) if self.ngrams and not self.training else logits

    def lstm_logits(self, x: Tensor) -> Tensor:
        states, _ = run_recurrent(self.lstm, self.embedding_dropout(self.embedding(x)))
        padding = (x == PAD)[..., None]
        lengths = (~padding).sum(1)
        if self.pooling == "last":
            summary = states[torch.arange(len(x), device=x.device), lengths[:, 0] - 1]
        elif self.pooling == "mean":
            summary = states.masked_fill(padding, 0).sum(1) / lengths
        else:
            summary = states.masked_fill(padding, -torch.inf).max(1).values
        logits: Tensor = self.read_out(summary)
        return logits
