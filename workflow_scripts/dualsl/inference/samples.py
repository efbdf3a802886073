"""Samples for each label, and how many of them an independent classifier recognises."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch

from dualsl.data.columns import Arrays, column_of
from dualsl.data.dataset import Dataset, Split
from dualsl.files import write_lines
from dualsl.metrics.built_in import error
from dualsl.models.model import Decoding, Model


def judge_samples(
    generator: Model, judge: Model, data: Dataset, encode: Callable, decoding: Decoding, stem: Path
) -> float:
    """Saves the samples, and returns the per cent that get the label that was asked for.

    One seed gives every generator the same noise, and no two seeds share any.
    """
    x, y = data.sides.values()
    labels = Arrays(np.arange(len(y.classes)).repeat(decoding.samples), data.device)
    decoding = decoding.model_copy(update={"seed": decoding.seed * len(labels.values)})
    samples = generator.outputs(Split("samples", labels, labels), x, decoding).predictions
    column = column_of([encode(x, sample) for sample in samples], data.device)
    if isinstance(samples[0], str):
        names = np.array(y.classes)[labels.values]
        write_lines(Path(f"{stem}.txt"), map("\t".join, zip(names, samples, strict=True)))
    else:
        save_sheet(column.values, decoding.samples, Path(f"{stem}.png"))
    split = Split("samples", column, labels, lambda _, row: samples[row])
    return 100 - error.summarise(error.measure(judge.outputs(split, y, decoding)))


def save_sheet(images: np.ndarray, columns: int, path: Path) -> None:
    """uint8 [images, channels, height, width], in a row for each class."""
    from torchvision.utils import save_image

    save_image(torch.from_numpy(images) / 255, path, nrow=columns, padding=0)
