"""The primal model classifies an image, and the dual model draws one for a class."""

from torch import Tensor

from dualsl.data.dataset import Dataset
from dualsl.models.classifier import Classifier
from dualsl.models.images.augment import augment
from dualsl.models.images.resnet import ResNet
from dualsl.models.model import Model
from dualsl.tasks.images.marginals import ImageModel


class ImageClassifier(Classifier):
    """The only model whose input is augmented."""

    def __init__(
        self, classes: int, channels: int, depth: int, width: int, padding: int, flip: bool = True
    ) -> None:
        super().__init__()
        self.network = ResNet(depth, classes, width, channels)
        self.padding, self.flip = padding, flip

    def logits(self, x: Tensor) -> Tensor:
        logits: Tensor = self.network(augment(x, self.padding, self.flip) if self.training else x)
        return logits


def build(role: str, settings: dict, data: Dataset) -> Model:
    classes = len(data.facts["classes"])
    if role == "dual":
        return ImageModel(data, settings, classes)
    return ImageClassifier(classes, data.facts["shape"][0], **settings)
