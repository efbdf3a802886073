from PIL import Image, PngImagePlugin

from dualsl.reporting.page import pictures


def test_a_grids_figures_are_in_the_order_of_their_numbers(tmp_path):
    for size in ("10000", "3000", "500"):
        about = PngImagePlugin.PngInfo()
        about.add_text("Title", size)
        about.add_text("Description", "")
        Image.new("L", (1, 1)).save(tmp_path / f"figure1a_size-{size}.png", pnginfo=about)
    assert [picture.title for picture in pictures(tmp_path)] == ["500", "3000", "10000"]
