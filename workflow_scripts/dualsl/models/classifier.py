"""What tasks with labels share: the primal model is a classifier, judged by its error."""

from functools import lru_cache

import torch
from torch import Tensor

from dualsl.data.dataset import Batch, Dataset, Split
from dualsl.data.labelled import Classes
from dualsl.models.model import Model, Outcome


class Classifier(Model):
    metric = "error"
    sides = "x"

    def logits(self, x: Tensor) -> Tensor:
        """[batch, classes]"""
        raise NotImplementedError

    def log_prob(self, batch: Batch) -> Tensor:
        return self.logits(batch.x).float().log_softmax(1).gather(1, batch.y[:, None]).squeeze(1)

    def classify(self, split: Split) -> Tensor:
        """Every class's log-probability for every example: [examples, classes]."""
        batches = split.batches(self.sides)
        return self.collect(lambda batch: self.logits(batch.x).log_softmax(1), batches)

    def validate(self, split: Split) -> float:
        return error(self.classify(split), labels_of(split))


def labels_of(split: Split) -> Tensor:
    return torch.tensor(split.y.values)


def error(scores: Tensor, labels: Tensor) -> float:
    """In per cent."""
    return 100 * (scores.argmax(1) != labels).double().mean().item()


@lru_cache(2)
def classes_of(data: Dataset) -> Classes:
    return Classes(data.facts["classes"])


def predicted_names(scores: Tensor, data: Dataset) -> list[str]:
    return [data.facts["classes"][label] for label in scores.argmax(1).tolist()]


def evaluate_labels(log_probs: Tensor, split: Split, data: Dataset) -> Outcome:
    """From every class's log-probability: [examples, classes]."""
    labels = labels_of(split)
    chosen = log_probs.gather(1, labels[:, None]).squeeze(1)
    wrong = 100.0 * (log_probs.argmax(1) != labels).numpy()
    metrics, names = {"error": error(log_probs, labels)}, predicted_names(log_probs, data)
    return Outcome(chosen, metrics, {"txt": names}, statistics=wrong[:, None], candidates=log_probs)


@torch.no_grad()
def recognised(judge: Classifier, samples: Tensor, labels: Tensor) -> float:
    """How often the judge gives a sample the label that was asked for, in per cent."""
    judge.eval()
    return 100 - error(torch.cat([judge.logits(part) for part in samples.split(100)]), labels)
