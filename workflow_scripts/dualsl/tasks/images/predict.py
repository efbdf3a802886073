"""An image's label, or a new image for a label."""

from pathlib import Path

import numpy as np
from PIL import Image

from dualsl.readers import pictures
from dualsl.tasks.classification import Classifier, classes_of, labels_of, predicted_names
from dualsl.tasks.images.evaluate import draw
from dualsl.tasks.images.marginals import ImageModel
from dualsl.training.dataset import Dataset, Split


def encode(data: Dataset, side: str, value: str | Path | Image.Image) -> np.ndarray | int:
    if side == "y":
        return classes_of(data).number(str(value))
    if isinstance(value, Image.Image):
        return pictures.to_pixels(value, data.facts["shape"][-1])
    return pictures.read_pixels(Path(value), data.facts["shape"][-1])


def predict(
    model: Classifier | ImageModel,
    split: Split,
    inputs: list,
    data: Dataset,
    settings: dict,
    seed: int,
) -> list[str] | list[Image.Image]:
    if isinstance(model, Classifier):
        return predicted_names(model.classify(split), data)
    images = draw(model, labels_of(split).to(data.device), data, seed)
    return [Image.fromarray(image) for image in images.permute(0, 2, 3, 1).cpu().numpy()]
