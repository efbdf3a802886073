"""Image files of any common format, size and mode, as small RGB squares."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from dualsl.errors import UserError

FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM")  # none of them runs a program
ENDINGS = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".ppm", ".pgm")
MAX_PIXELS = 80_000_000


@contextmanager
def open_picture(path: Path) -> Iterator[Image.Image]:
    """Only the header is read until the pixels are used."""
    too_large = UserError(f"{path} is larger than the limit of {MAX_PIXELS:,} pixels.")
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=FORMATS) as picture:
            if picture.width * picture.height > MAX_PIXELS:
                raise too_large
            yield picture
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        cause = getattr(error, "strerror", None) or f"it is damaged, or not {', '.join(FORMATS)}"
        raise UserError(f"{path} cannot be read as an image: {cause}.") from None


def read_pixels(path: Path, side: int) -> np.ndarray:
    with open_picture(path) as picture:
        picture.draft(
            "RGB", (2 * side, 2 * side)
        )  # a JPEG decodes faster at a fraction of its size
        return to_pixels(picture, side)


def to_pixels(picture: Image.Image, side: int) -> np.ndarray:
    """uint8 [3, side, side]: upright, whole, and on white where it is transparent."""
    picture = ImageOps.exif_transpose(picture)
    if picture.mode[0] in "IF":  # converting would clip these at 255
        values = np.nan_to_num(np.asarray(picture, np.float32))
        white = 65535 if picture.mode[0] == "I" else 1
        if values.min() < 0 or values.max() > white:
            values, white = values - values.min(), np.ptp(values) or 1
        picture = Image.fromarray((values * (255 / white)).round().astype(np.uint8))
    if picture.has_transparency_data:
        picture = Image.alpha_composite(
            Image.new("RGBA", picture.size, "white"), picture.convert("RGBA")
        )
    square = picture.convert("RGB").resize((side, side), Image.Resampling.BICUBIC, reducing_gap=3)
    return np.asarray(square).transpose(2, 0, 1)
