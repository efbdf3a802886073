import numpy as np
import pytest
from PIL import Image

from dualsl.data.readers import pictures
from dualsl.errors import UserError

GREY = Image.new("RGB", (20, 13), (128, 128, 128))


def read(path):
    pictures.longer_side(path)
    return pictures.with_channels(pictures.to_pixels(pictures.read_picture(path, 8), None), 3)


@pytest.mark.parametrize(
    ("name", "picture"),
    [
        *((f"a{ending}", GREY) for ending in pictures.ENDINGS),
        *(("a.png", GREY.convert(mode)) for mode in ("L", "LA", "RGBA")),
        ("a.png", GREY.quantize()),
        ("a.jpg", GREY.convert("CMYK")),
        ("a.png", Image.fromarray(np.full((5, 5), 128 * 257, np.uint16))),
        ("a.tif", Image.fromarray(np.full((5, 5), 0.5, np.float32))),
        ("a.png", Image.new("RGBA", (4, 4), (0, 0, 0, 127))),  # black, half transparent
    ],
)
def test_formats_and_modes(tmp_path, name, picture):
    picture.save(tmp_path / name)
    pixels = read(tmp_path / name)
    assert (pixels.shape, pixels.dtype) == ((3, 8, 8), np.uint8)
    assert abs(pixels.astype(int) - 128).max() <= 2


def test_a_photograph_is_turned_upright(tmp_path):
    picture, exif = Image.new("L", (8, 8)), Image.Exif()
    picture.paste(255, (0, 0, 8, 4))
    exif[0x0112] = 3  # upside down
    picture.save(tmp_path / "a.png", exif=exif)
    assert read(tmp_path / "a.png")[0, :, 0].tolist() == [0] * 4 + [255] * 4


def test_bad_files_are_named(tmp_path):
    Image.effect_noise((64, 64), 50).save(tmp_path / "whole.png")
    (tmp_path / "cut.png").write_bytes((tmp_path / "whole.png").read_bytes()[:200])
    (tmp_path / "script.png").write_text("%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 1 1\n")
    (tmp_path / "huge.ppm").write_text("P6 9000 9000 255\n")
    (tmp_path / "vast.ppm").write_text("P6 90000 90000 255\n")
    causes = {"cut.png": "damaged", "script.png": "damaged", "absent.png": "No such file"}
    for name, cause in (causes | dict.fromkeys(["huge.ppm", "vast.ppm"], "limit of")).items():
        with pytest.raises(UserError, match=f"{name}.*{cause}"):
            read(tmp_path / name)
