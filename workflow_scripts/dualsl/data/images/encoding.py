"""A new image, brought to the size, range and channels of a model's training data."""

from pathlib import Path

import numpy as np
from PIL import Image

from dualsl.data.readers import pictures
from dualsl.data.sides import Side


def encode_image(side: Side, value: str | Path | Image.Image) -> np.ndarray:
    channels, _, side_length = side.shape
    if isinstance(value, Image.Image):
        picture = pictures.to_square(value, side_length)
    else:
        pictures.longer_side(path := Path(value))
        picture = pictures.read_picture(path, side_length)
    black_white = side.facts.get("range")
    if "range" not in side.facts and isinstance(picture, pictures.Deep):
        black_white = format1_range(picture)
    return pictures.with_channels(pictures.to_pixels(picture, black_white), channels)


def format1_range(picture: pictures.Deep) -> tuple[float, float] | None:
    """Models of format 1 learnt from images that were each stretched alone, if out of range."""
    if picture.low >= 0 and picture.high <= picture.white:
        return None
    return picture.low, picture.high if picture.high > picture.low else picture.low + 1
