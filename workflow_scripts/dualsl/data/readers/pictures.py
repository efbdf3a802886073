"""Image files of any common format, size and mode, as small squares."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from dualsl.errors import UserError

FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM")  # none of them runs a program
ENDINGS = (
    ".png", ".jpg", ".jpeg", ".jfif", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".ppm", ".pgm",
)  # fmt: skip
MAX_PIXELS = 80_000_000
BULK = [0.002, 0.998]  # the quantiles of deep values, outside which they may be outliers


class Deep(NamedTuple):
    """An image of more than 8 bits a value, whose black and white are not known from it alone."""

    values: np.ndarray  # float32 [1 or 3, side, side]
    low: float  # before it was scaled down
    high: float
    white: float  # as its type has it: 1 for floats, and 65,535 for integers


@contextmanager
def decoding(path: Path) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except Image.DecompressionBombError:
        raise too_large(path) from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError, LookupError) as error:
        cause = getattr(error, "strerror", None) or f"it is damaged, or not {', '.join(FORMATS)}"
        raise UserError(f"{path} cannot be read as an image: {cause}.") from None


def too_large(path: Path) -> UserError:
    return UserError(f"{path} is larger than the limit of {MAX_PIXELS:,} pixels.")


def several_planes(path: Path) -> UserError:
    return UserError(
        f"{path} is a stack, or has channels other than grey or RGB. Save one plane, or RGB."
    )


def longer_side(path: Path) -> int:
    """From the header alone."""
    with decoding(path):
        try:
            with Image.open(path, formats=FORMATS) as picture:
                width, height = picture.size
                if picture.format == "TIFF" and getattr(picture, "is_animated", False):
                    picture.seek(1)
                    if picture.size == (width, height):  # and not a preview
                        raise several_planes(path)
        except UnidentifiedImageError:
            import tifffile

            with tifffile.TiffFile(path) as tiff:
                width, height = tiff.pages.first.imagewidth, tiff.pages.first.imagelength
                if len(tiff.series[0].pages) > 1:
                    raise several_planes(path) from None
    if width * height > MAX_PIXELS:
        raise too_large(path)
    return int(max(width, height))


def read_picture(path: Path, side: int) -> np.ndarray | Deep:
    """Call `longer_side` first, which holds the file to the limit."""
    with decoding(path):
        try:
            with Image.open(path, formats=FORMATS) as picture:
                # Pillow keeps only the upper 8 of 16 bits, unless the image is grey.
                if picture.mode[0] in "IF" or ";16" not in str(
                    picture.tile and picture.tile[0].args
                ):
                    picture.draft("RGB", (2 * side, 2 * side))  # a JPEG decodes faster this small
                    return to_square(picture, side)
                if picture.format not in ("PNG", "TIFF"):
                    return to_square(picture, side)
                is_png = picture.format == "PNG"
        except UnidentifiedImageError:  # as for a TIFF of doubles, or of floats in colour
            is_png = False
        return deep_square(read_deep_values(path, is_png), side)


def read_deep_values(path: Path, is_png: bool) -> np.ndarray:
    """[channels, height, width], without alpha."""
    import imagecodecs
    import tifffile

    if is_png:
        values = imagecodecs.png_decode(path.read_bytes()).transpose(2, 0, 1)
    else:
        with tifffile.TiffFile(path) as tiff:
            page = tiff.pages.first
            if page.samplesperpixel not in (1, 3, 4):
                raise several_planes(path)
            values = page.asarray()
            values = (
                np.moveaxis(values, page.axes.index("S"), 0) if "S" in page.axes else values[None]
            )
    return values[: 3 if len(values) > 2 else 1]


def to_square(picture: Image.Image, side: int) -> np.ndarray | Deep:
    """Upright, whole, and on white where it is transparent: uint8 [1 or 3, side, side], or deep."""
    picture = ImageOps.exif_transpose(picture)
    if picture.mode[0] in "IF":
        return deep_square(np.asarray(picture)[None], side)
    if picture.has_transparency_data:
        picture = Image.alpha_composite(
            Image.new("RGBA", picture.size, "white"), picture.convert("RGBA")
        )
    if picture.mode == "L":
        return resized(picture, side)[None]
    return resized(picture.convert("RGB"), side).transpose(2, 0, 1)


def resized(picture: Image.Image, side: int) -> np.ndarray:
    return np.asarray(picture.resize((side, side), Image.Resampling.BICUBIC, reducing_gap=3))


def deep_square(values: np.ndarray, side: int) -> Deep:
    white = 1 if values.dtype.kind == "f" else 65535
    values = values.astype(np.float32)
    finite = values[np.isfinite(values)]
    low, high = (float(finite.min()), float(finite.max())) if finite.size else (0, 0)
    planes = map(Image.fromarray, np.nan_to_num(values, nan=low, posinf=high, neginf=low))
    square = np.stack([resized(plane, side) for plane in planes])
    return Deep(square, low, high, white)


def shared_range(pictures: Sequence[np.ndarray | Deep]) -> list[float] | None:
    """Black and white, for all deep images. None if there are none."""
    if not (deep := [picture for picture in pictures if isinstance(picture, Deep)]):
        return None
    low, high = min(picture.low for picture in deep), max(picture.high for picture in deep)
    bulk = np.quantile(np.concatenate([picture.values.ravel() for picture in deep]), BULK).tolist()
    if 0 < bulk[1] - bulk[0] < (high - low) / 8:  # a hot pixel or a no-data mark would flatten all
        return list(bulk)
    white = max(picture.white for picture in deep)
    # Where they use their type's own range, they stay comparable with 8-bit images.
    if low >= 0 and white / 2 < high <= white:
        return [0, white] if len(deep) < len(pictures) or low < white / 4 else [low, high]
    return [low, high if high > low else low + 1]


def to_pixels(picture: np.ndarray | Deep, black_white: Sequence[float] | None) -> np.ndarray:
    """uint8 [1 or 3, side, side]. Without a shared range, deep values must fit their type's."""
    if not isinstance(picture, Deep):
        return picture
    if not black_white and (picture.low < 0 or picture.high > picture.white):
        raise UserError(
            f"its values run from {picture.low:g} to {picture.high:g}, but the training images have"
            " 8 bits, so it is not known what is white. Convert it as those were."
        )
    black, white = black_white or (0, picture.white)
    scaled = (picture.values.astype(float) - black) * (255 / (white - black))
    return scaled.round().clip(0, 255).astype(np.uint8)


def is_grey(pixels: np.ndarray) -> bool:
    """Up to the rounding of JPEG and WebP."""
    return len(pixels) == 1 or bool((pixels.max(0) - pixels.min(0)).max() <= 2)


def with_channels(pixels: np.ndarray, channels: int) -> np.ndarray:
    if len(pixels) > channels:
        return np.asarray(Image.fromarray(pixels.transpose(1, 2, 0)).convert("L"))[None]
    return pixels if len(pixels) == channels else pixels.repeat(channels, 0)


def to_picture(pixels: np.ndarray) -> Image.Image:
    """From uint8 [height, width, 1 or 3]."""
    return Image.fromarray(pixels if pixels.shape[2] == 3 else pixels[:, :, 0])
