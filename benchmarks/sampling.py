"""Cached PixelCNN++ sampling against a full forward pass for each pixel.

    python benchmarks/sampling.py

Both sides use the same model, batch and device, in fp32. The cached side draws whole images, its
set-up included. Every pixel costs the naive side the same, so it is timed on a few and scaled.
"""

import time
from collections.abc import Callable

import torch
from tabulate import tabulate

from dualsl.tasks.images.logistic_mixture import NOISE_PER_PIXEL, draw
from dualsl.tasks.images.pixelcnn import PixelCNN
from dualsl.tasks.images.sampling import sample

SIDE = 32
NAIVE_PIXELS = 3
# Blocks, filters, mixture components and batch size.
SIZES = {"small": (1, 16, 3, 100), "paper": (5, 160, 10, 10)}


def seconds(work: Callable[[], torch.Tensor]) -> float:
    start = time.perf_counter()
    work().cpu()  # waits for the device
    return time.perf_counter() - start


@torch.inference_mode()
def compare(model: PixelCNN, labels: torch.Tensor) -> tuple[float, float]:
    """Seconds for a batch of images: naive, then cached."""
    images = torch.zeros(len(labels), 3, SIDE, SIDE, dtype=torch.uint8, device=labels.device)
    noise = torch.rand(len(labels), NOISE_PER_PIXEL, device=labels.device)
    # The fastest pixel stands for all, which leaves out warming up and favours the naive side.
    naive_pixel = min(
        seconds(lambda: draw(model(images, labels)[:, :, 0, 0], noise)) for _ in range(NAIVE_PIXELS)
    )
    return naive_pixel * SIDE**2, seconds(lambda: sample(model, labels, SIDE, torch.Generator()))


def main() -> None:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    rows = []
    for name, (blocks, filters, mixtures, batch) in SIZES.items():
        model = PixelCNN(blocks, filters, mixtures, classes=10).to(device).eval()
        naive, cached = compare(model, torch.arange(batch, device=device) % 10)
        size = f"{name}: {blocks} x {filters}"
        rows.append([size, batch, naive / batch, cached / batch, f"{naive / cached:.0f}x"])
    print(f"torch {torch.__version__}, {device}, threads: {torch.get_num_threads()}")
    print(tabulate(rows, ["Model", "Batch", "Naive, s/image", "Cached", "Ratio"], floatfmt=".3g"))
    print(f"Naive: the fastest of {NAIVE_PIXELS} pixels, times {SIDE**2}.")


if __name__ == "__main__":
    main()
