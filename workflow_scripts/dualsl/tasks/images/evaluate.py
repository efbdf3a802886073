"""Error, bits per dimension overall and by class, and images drawn for each class."""

from itertools import count
from pathlib import Path

import torch
from torch import Tensor

from dualsl.data.dataset import Dataset, Split
from dualsl.data.readers.pictures import to_picture
from dualsl.models.classifier import Classifier, evaluate_labels, labels_of, recognised
from dualsl.models.images import sampling
from dualsl.models.model import Outcome
from dualsl.tasks.images.marginals import ImageModel

SAMPLES_AT_ONCE = 250


def evaluate(
    model: Classifier | ImageModel, split: Split, data: Dataset, settings: dict
) -> Outcome:
    if isinstance(model, Classifier):
        return evaluate_labels(model.classify(split), split, data)
    log_probs, labels = model.score(split), labels_of(split)
    metrics = {"bpd": model.summarise(log_probs, split)}
    for label in labels.unique().tolist():
        name = data.facts["classes"][label]
        metrics[f"bpd_{name}"] = model.summarise(log_probs[labels == label], split)
    bits = -log_probs.numpy()[:, None] * model.bpd_a_nat
    return Outcome(log_probs, metrics, statistics=bits)


def sample(
    model: ImageModel, judge: Classifier, data: Dataset, settings: dict, seed: int, stem: Path
) -> float:
    """Writes a sheet with a row for each class; returns how many the judge recognises, in per cent.

    One seed gives every model the same noise.
    """
    classes = len(data.facts["classes"])
    labels = torch.arange(classes, device=data.device).repeat_interleave(settings["samples"])
    images = draw(model, labels, data, seed * len(labels))
    sheet = images.unflatten(0, (classes, -1)).permute(0, 3, 1, 4, 2)
    to_picture(sheet.flatten(0, 1).flatten(1, 2).cpu().numpy()).save(f"{stem}.png")
    return recognised(judge, images, labels)


def draw(model: ImageModel, labels: Tensor, data: Dataset, seed: int) -> Tensor:
    """uint8 [labels, channels, side, side]"""
    side, parts = data.facts["shape"][-1], labels.split(SAMPLES_AT_ONCE)
    seeds = count(seed, SAMPLES_AT_ONCE)
    return torch.cat([sampling.sample(model.network, part, side, next(seeds)) for part in parts])
