"""The CIFAR ResNet of He et al. (2016)."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from dualsl.data.dataset import Batch
from dualsl.models.classifier import Classifier
from dualsl.models.images.augment import augment
from dualsl.models.kernels.compiled import compilable

# Roughly the mean and spread of the values in photographs. Batch normalisation absorbs the rest.
PIXEL_MEAN = 120.0
PIXEL_SPREAD = 64.0


def scaled_pixels(images: Tensor, dtype: torch.dtype) -> Tensor:
    return (images.to(dtype, memory_format=torch.channels_last) - PIXEL_MEAN) / PIXEL_SPREAD


def _normalised_convolution(inputs: int, outputs: int, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, 3, stride, padding=1, bias=False)
    nn.init.kaiming_normal_(convolution.weight, nonlinearity="relu")
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs))


class ResidualBlock(nn.Module):
    """Two convolutions. One that widens also halves the side; its shortcut pads with zeros."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.new_channels = outputs - inputs
        self.first = _normalised_convolution(inputs, outputs, 2 if self.new_channels else 1)
        self.second = _normalised_convolution(outputs, outputs)

    @compilable()
    def forward(self, features: Tensor) -> Tensor:
        residual = self.second(self.first(features).relu_())
        if self.new_channels:
            # Done with channels last, or the gradient comes back in the slower memory format.
            halved = features.permute(0, 2, 3, 1)[:, ::2, ::2]
            features = F.pad(halved, (0, self.new_channels)).permute(0, 3, 1, 2)
        return residual.add_(features).relu_()


class ResNet(nn.Module):
    """`depth` = 6n + 2 layers: n blocks at each of 1, 2 and 4 times `width` channels."""

    def __init__(self, depth: int, classes: int, width: int = 16, channels: int = 3) -> None:
        super().__init__()
        widths = [width * factor for factor in (1, 2, 4) for _ in range(depth // 6)]
        self.stem = _normalised_convolution(channels, width)
        self.blocks = nn.Sequential(*map(ResidualBlock, [width, *widths], widths))
        self.output = nn.Linear(widths[-1], classes)

    def forward(self, images: Tensor) -> Tensor:
        """uint8 images [N, channels, H, W] -> logits [N, classes]."""
        features = self.stem(scaled_pixels(images, self.output.weight.dtype)).relu_()
        return self.output(self.blocks(features).permute(0, 2, 3, 1).mean((1, 2)))


class ImageClassifier(Classifier):
    """Its input is augmented, unlike a generator's."""

    def __init__(
        self, classes: int, channels: int, depth: int, width: int, padding: int, flip: bool
    ) -> None:
        super().__init__()
        self.network = ResNet(depth, classes, width, channels)
        self.padding, self.flip = padding, flip

    def replayable(self, batch: Batch) -> bool:
        return True

    def logits(self, batch: Batch) -> Tensor:
        return self.network(augment(batch.x, self.padding, self.flip) if self.training else batch.x)
