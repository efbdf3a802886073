"""PixelCNN++ as a model: without classes the marginal of images, and with them their generator."""

import math
from itertools import count
from typing import Any

import torch
from PIL import Image
from torch import Tensor
from torch.utils.checkpoint import checkpoint

from dualsl.data.dataset import Batch, Split
from dualsl.data.readers.pictures import to_picture
from dualsl.models.images import sampling
from dualsl.models.images.pixelcnn import PixelCNN
from dualsl.models.model import Decoding, Model

SAMPLES_AT_ONCE = 250
CARD_BYTES = 16 * 10**9  # `kept_images` is for each so many of a GPU's memory


class ImageModel(Model):
    """Never augments, so that the marginal and the generator see the same pixels."""

    def __init__(
        self, shape: tuple[int, ...], classes: int, kept_images: int | None, **sizes: Any
    ) -> None:
        super().__init__()
        self.kept_images = kept_images
        self.network, self.shape = PixelCNN(**sizes, classes=classes, channels=shape[0]), shape

    def images_kept(self, batch: Batch) -> int:
        """How many images' activations a training step holds at a time."""
        if not self.kept_images:
            return len(batch.x)
        device = batch.x.device
        memory = torch.cuda.get_device_properties(device).total_memory if batch.x.is_cuda else 0
        in_bf16 = self.kept_images * max(1, memory // CARD_BYTES)
        return in_bf16 if torch.is_autocast_enabled(device.type) else math.ceil(in_bf16 / 2)

    def replayable(self, batch: Batch) -> bool:
        """Computing a part again needs the random state, which a graph cannot save."""
        return len(batch.x) <= self.images_kept(batch)

    def log_prob(self, batch: Batch) -> Tensor:
        # Only the last part's activations are kept. The backward pass computes the others again.
        size = self.images_kept(batch) if torch.is_grad_enabled() else len(batch.x)
        cuts = sorted(range(len(batch.x) - size, 0, -size))
        *earlier, last = zip(batch.x.tensor_split(cuts), batch.y.tensor_split(cuts), strict=True)
        parts = [checkpoint(self.network.log_prob, *part, use_reentrant=False) for part in earlier]
        return torch.cat([*parts, self.network.log_prob(*last)])

    def loss_scale(self, batch: Batch) -> float:
        """The loss is in bits per dimension, as in the authors' code."""
        return 1 / (math.prod(self.shape) * math.log(2))

    def initialise(self, batch: Batch) -> None:
        self.network.initialise(batch.x, batch.y)

    def generate(self, split: Split, decoding: Decoding) -> list[Image.Image]:
        parts = torch.tensor(split.y.values, device=split.y.device).split(SAMPLES_AT_ONCE)
        seeds, side = count(decoding.seed, SAMPLES_AT_ONCE), self.shape[-1]
        images = torch.cat(
            [
                sampling.sample(self.network, part, side, next(seeds), decoding.temperature)
                for part in parts
            ]
        )
        return [to_picture(image) for image in images.permute(0, 2, 3, 1).cpu().numpy()]
