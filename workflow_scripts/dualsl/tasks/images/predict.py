"""An image's label, or a new image for a label."""

from pathlib import Path

import numpy as np
from PIL import Image

from dualsl.data.dataset import Dataset, Split
from dualsl.data.readers import pictures
from dualsl.models.classifier import Classifier, classes_of, labels_of, predicted_names
from dualsl.tasks.images.evaluate import draw
from dualsl.tasks.images.marginals import ImageModel


def encode(data: Dataset, side: str, value: str | Path | Image.Image) -> np.ndarray | int:
    if side == "y":
        return classes_of(data).number(str(value))
    channels, _, side_length = data.facts["shape"]
    if isinstance(value, Image.Image):
        picture = pictures.to_square(value, side_length)
    else:
        pictures.longer_side(path := Path(value))
        picture = pictures.read_picture(path, side_length)
    black_white = data.facts.get("range")
    if "range" not in data.facts and isinstance(picture, pictures.Deep):
        black_white = format1_range(picture)
    return pictures.with_channels(pictures.to_pixels(picture, black_white), channels)


def format1_range(picture: pictures.Deep) -> tuple[float, float] | None:
    """Models of format 1 learnt from images that were each stretched alone, if out of range."""
    if picture.low >= 0 and picture.high <= picture.white:
        return None
    return picture.low, picture.high if picture.high > picture.low else picture.low + 1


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
    return [pictures.to_picture(image) for image in images.permute(0, 2, 3, 1).cpu().numpy()]
