"""Fashion-MNIST (Xiao, Rasul and Vollgraf 2017), from the files that torchvision downloads."""

import hashlib
from pathlib import Path

import numpy as np

from dualsl.data.corpus import Source
from dualsl.data.readers.opening import open_bytes
from dualsl.errors import UserError

URL = "http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/"
CLASSES = (
    "T-shirt/top", "Trouser", "Pullover", "Dress", "Coat",
    "Sandal", "Shirt", "Sneaker", "Bag", "Ankle boot",
)  # fmt: skip
SHAPE = (1, 28, 28)
# Of the decompressed files, since copies differ in their gzip headers.
SHA256 = {
    "train-images-idx3": "c59f468a2f672dc815687fe0f83887768d799fd8a3f3276145d20f83aa44d888",
    "train-labels-idx1": "bad3541b69d912435c50bb6ba87bec294ff4f6a2e1246121d8633921760443d9",
    "t10k-images-idx3": "5b4141f0afbad91edebe8549f8fcffe087ea10ca49f1dbef5c9a5cd8815ce37b",
    "t10k-labels-idx1": "0402a96d92fd2663957122ceb108a494c5af83dab82d92729df917d7dec38c34",
}
MOST_BYTES = 50_000_000  # more than the largest holds


def sources() -> dict[str, Source]:
    return {
        name: Source(Path(f"fashion-mnist/{name}-ubyte.gz"), f"{URL}{name}-ubyte.gz")
        for name in SHA256
    }


def read(files: dict[str, Path]) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """uint8 images [N, 1, 28, 28] and int64 labels [N] for `train` and `test`."""

    def values(name: str, header_bytes: int) -> np.ndarray:
        with open_bytes(files[name]) as file:
            content = file.read(MOST_BYTES)
        if hashlib.sha256(content).hexdigest() != SHA256[name]:
            raise UserError(f"{files[name]} is not Fashion-MNIST's. Use a fresh copy from {URL}")
        return np.frombuffer(content, np.uint8, offset=header_bytes)

    return {
        split: (
            values(f"{prefix}-images-idx3", 16).reshape(-1, *SHAPE),
            values(f"{prefix}-labels-idx1", 8).astype(np.int64),
        )
        for split, prefix in (("train", "train"), ("test", "t10k"))
    }
