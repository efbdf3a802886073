"""A model of the label y, given x."""

from functools import cached_property
from math import inf

import torch
from torch import Tensor

from dualsl.data.dataset import Batch, Split
from dualsl.data.sides import Side
from dualsl.errors import UserError
from dualsl.models.model import Candidate, Decoding, Model, Outputs


class Classifier(Model):
    sides = "x"

    def logits(self, batch: Batch) -> Tensor:
        """[batch, classes]"""
        raise UserError(f"{type(self).__name__} needs a method `logits`.")

    def log_prob(self, batch: Batch) -> Tensor:
        return self.logits(batch).float().log_softmax(1).gather(1, batch.y[:, None]).squeeze(1)

    def outputs(self, split: Split, target: Side, decoding: Decoding) -> Outputs:
        return Classifications(self, split, target, decoding)

    def ensembled(self, second: "Classifier") -> "Classifier":
        return ClassifierEnsemble(self, second)


class ClassifierEnsemble(Classifier):
    def __init__(self, first: Classifier, second: Classifier) -> None:
        super().__init__()
        self.first, self.second, self.sides = first, second, first.sides

    def logits(self, batch: Batch) -> Tensor:
        return (self.first.logits(batch) + self.second.logits(batch)) / 2


class Classifications(Outputs):
    model: Classifier

    @cached_property
    def scores(self) -> Tensor:
        """Every class's log-probability: [examples, classes]."""
        batches = self.split.batches(self.model.sides)
        return self.model.collect(lambda batch: self.model.logits(batch).log_softmax(1), batches)

    def score(self) -> Tensor:
        return self.scores.gather(1, labels_of(self.split)[:, None]).squeeze(1)

    @cached_property
    def predictions(self) -> list[str]:
        names = self.target.classes
        return [names[label] for label in self.scores.argmax(1).tolist()]

    def candidates(self, count: int) -> list[list[Candidate]]:
        scores, labels = self.scores.sort(descending=True, stable=True)
        names, found = self.target.classes, []
        for row in zip(labels[:, :count].tolist(), scores[:, :count].tolist(), strict=True):
            ranked = zip(*row, strict=True)
            found.append(
                [Candidate(names[label], score) for label, score in ranked if score > -inf]
            )
        return found

    def files(self) -> dict[str, list[str]]:
        return {"txt": self.predictions}


def labels_of(split: Split) -> Tensor:
    return torch.tensor(split.y.values)
