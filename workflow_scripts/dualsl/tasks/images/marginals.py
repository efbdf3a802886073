"""PixelCNN++ as the trainer sees it. Without classes, it is the marginal of images."""

import math

from torch import Tensor

from dualsl.data.dataset import Batch, Dataset, Split
from dualsl.models.images.pixelcnn import PixelCNN
from dualsl.models.model import Model


class ImageModel(Model):
    """Never augments, so that the marginal and the generator see the same pixels."""

    metric = "bpd"

    def __init__(self, data: Dataset, settings: dict, classes: int) -> None:
        super().__init__()
        self.network = PixelCNN(**settings, classes=classes, channels=data.facts["shape"][0])
        self.bpd_a_nat = 1 / (math.prod(data.facts["shape"]) * math.log(2))

    def log_prob(self, batch: Batch) -> Tensor:
        return self.network.log_prob(batch.x, batch.y)

    def loss_scale(self, batch: Batch) -> float:
        """The loss is in bits per dimension, as in the authors' code."""
        return float(self.bpd_a_nat)

    def summarise(self, log_probs: Tensor, split: Split) -> float:
        return float(-log_probs.double().mean() * self.bpd_a_nat)

    def initialise(self, batch: Batch) -> None:
        self.network.initialise(batch.x, batch.y)


def build_marginal(side: str, settings: dict, data: Dataset) -> Model:
    return ImageModel(data, settings, classes=0)
