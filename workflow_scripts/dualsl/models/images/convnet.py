"""A classifier of images that learns in a few epochs, after Jordan's (2024) for CIFAR-10."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from dualsl.data.dataset import Batch
from dualsl.models.classifier import Classifier
from dualsl.models.images.augment import augment
from dualsl.models.images.resnet import ResidualBlock, scaled_pixels

PATCH = 2  # pixels a side, whose values the first layer decorrelates
LEAST_VARIANCE = 5e-4  # so that it does not magnify rounding, or a colour that no image has
LOGIT_SCALE = 0.25  # the strongest of many features is far above 1


class Stage(nn.Module):
    """Two convolutions, each of which starts by passing its input on, and then `more` blocks."""

    def __init__(self, inputs: int, outputs: int, halves: bool, more: int) -> None:
        super().__init__()
        self.halves = halves
        self.first = nn.Conv2d(inputs, outputs, 3, padding=1, bias=False)
        second = nn.Conv2d(outputs, outputs, 3, padding=1, bias=False)
        for convolution in (self.first, second):
            nn.init.dirac_(convolution.weight[: convolution.in_channels])
        self.rest = nn.Sequential(
            *(nn.BatchNorm2d(outputs), nn.ReLU(inplace=True), second),
            *(nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)),
            *(ResidualBlock(outputs, outputs) for _ in range(more)),
        )

    def forward(self, features: Tensor) -> Tensor:
        features = self.first(features)
        if self.halves and features.size(2) > 2:  # one image alone must still have a variance
            features = F.max_pool2d(features, 2, ceil_mode=True)
        return self.rest(features)


class ConvNet(Classifier):
    """Whitened patches, three stages of 1, 2 and 4 times `width` channels, and their maxima."""

    initial_examples = 1000
    whitening: Tensor

    def __init__(
        self, classes: int, channels: int, depth: int, width: int, padding: int, flip: bool
    ) -> None:
        super().__init__()
        self.padding, self.flip = padding, flip
        filters, more = 2 * channels * PATCH**2, depth // 6 - 1
        self.register_buffer("whitening", torch.randn(filters, channels, PATCH, PATCH))
        self.stages = nn.Sequential(
            Stage(filters, width, False, more),
            Stage(width, 2 * width, True, more),
            Stage(2 * width, 4 * width, True, more),
        )
        self.output = nn.Linear(4 * width, classes)

    def initialise(self, batch: Batch) -> None:
        """Each principal axis of the patches, with both signs, so that a ReLU loses nothing."""
        pixels = scaled_pixels(batch.x, self.whitening.dtype)
        patches = F.unfold(pixels, PATCH, stride=PATCH).mT.flatten(0, 1)
        variances, axes = torch.linalg.eigh((patches.T @ patches / len(patches)).cpu())
        filters = (axes / (variances + LEAST_VARIANCE).sqrt()).T
        self.whitening.copy_(torch.cat([filters, -filters]).view_as(self.whitening))

    def replayable(self, batch: Batch) -> bool:
        return True

    def forward(self, images: Tensor) -> Tensor:
        with torch.autocast(images.device.type, enabled=False):  # it takes small differences
            pixels = scaled_pixels(images, self.whitening.dtype)
            patches = F.conv2d(pixels, self.whitening, stride=PATCH).relu_()
        features = self.stages(patches.contiguous(memory_format=torch.channels_last))
        return self.output(LOGIT_SCALE * features.amax((2, 3)))

    def logits(self, batch: Batch) -> Tensor:
        """One that learns from mirrored images also looks at each image's mirror to classify it."""
        if self.training:
            return self(augment(batch.x, self.padding, self.flip))
        return (self(batch.x) + self(batch.x.flip(3))) / 2 if self.flip else self(batch.x)
