"""The image models' forward passes as public PyTorch code has them: channels first, padded copies,
and each activation computed where it is read. They use our weights, and give our results.
"""

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image, ImageOps
from torch import Tensor, nn

from dualsl.data.dataset import Batch
from dualsl.models.images import pixelcnn, resnet


def resnet_logits(classifier: nn.Module, batch: Batch) -> Tensor:
    """With each image cropped and mirrored by Pillow."""
    crops, network, padding = [], classifier.network, classifier.padding
    for image in batch.x:
        padded = ImageOps.expand(Image.fromarray(image.permute(1, 2, 0).numpy()), padding)
        left, top = np.random.randint(2 * padding + 1, size=2).tolist()
        crop = padded.crop((left, top, left + 32, top + 32))
        crop = ImageOps.mirror(crop) if np.random.rand() < 0.5 else crop
        pixels = torch.tensor(np.asarray(crop)).permute(2, 0, 1).contiguous()
        crops.append((pixels - resnet.PIXEL_MEAN) / resnet.PIXEL_SPREAD)
    features = network.stem(torch.stack(crops)).relu()
    for block in network.blocks:
        residual = block.second(block.first(features).relu())
        if block.new_channels:
            features = F.pad(features[:, :, ::2, ::2], (0, 0, 0, 0, 0, block.new_channels))
        features = (features + residual).relu()
    return network.output(features.mean((2, 3)))


def concat_elu(features: Tensor) -> Tensor:
    return F.elu(torch.cat([features, -features], 1))


def convolve(layer: nn.Module, features: Tensor) -> Tensor:
    rows, columns = layer.kernel
    padded = F.pad(features, (columns // 2, (columns - 1) // 2, rows - 1, 0))
    return F.conv2d(padded, layer.weight(), layer.bias, layer.stride)


def pointwise(layer: nn.Module, features: Tensor) -> Tensor:
    return layer(features.permute(0, 2, 3, 1).contiguous()).permute(0, 3, 1, 2)


def gated(block: nn.Module, features: Tensor, links: list[Tensor], labels: Tensor) -> Tensor:
    hidden = convolve(block.first, concat_elu(features))
    if links:
        activated = list(map(concat_elu, links))
        hidden += pointwise(block.link, torch.cat(activated, 1) if links[1:] else activated[0])
    gates = convolve(block.second, F.dropout(concat_elu(hidden), block.dropout, block.training))
    return features + F.glu(gates + block.label_bias[labels][..., None, None], 1)


def streams(both: list[nn.Module], states: list[Tensor], labels: Tensor) -> list[Tensor]:
    """The downward and the rightward stream, from one resolution down."""

    def advance(blocks: tuple, skips: list[list[Tensor]]) -> list[Tensor]:
        down = gated(blocks[0], states[0], skips[0], labels)
        return [down, gated(blocks[1], states[1], [down, *skips[1]], labels)]

    def grow(layer: nn.Module, coarse: Tensor) -> Tensor:
        fine = F.conv_transpose2d(coarse, layer.weight().transpose(0, 1), layer.bias, stride=2)
        return fine[..., layer.kernel[1] - 2 :]

    kept = []
    for blocks in zip(*(each.descent for each in both), strict=True):
        kept.append(states)
        states = advance(blocks, [[], []])
    if not both[0].lowest:
        kept.append(states)
        coarse = list(map(convolve, [each.shrink for each in both], states))
        coarse = streams([each.lower for each in both], coarse, labels)
        states = list(map(grow, [each.grow for each in both], coarse))
    for blocks in zip(*(each.ascent for each in both), strict=True):
        states = advance(blocks, [[skip] for skip in kept.pop()])
    return states


def pixelcnn_parameters(network: pixelcnn.PixelCNN, images: Tensor, labels: Tensor) -> Tensor:
    pixels = pixelcnn.encode(images.permute(0, 2, 3, 1)).permute(0, 3, 1, 2).contiguous()
    downward, rightward = network.downward, network.rightward

    def from_above(layer: nn.Module) -> Tensor:
        return F.pad(convolve(layer, pixels)[:, :, :-1], (0, 0, 1, 0))

    from_left = F.pad(convolve(rightward.entry, pixels)[..., :-1], (1, 0))
    states = [from_above(downward.entry), from_above(downward.rightward_entry) + from_left]
    _, features = streams([downward.stream, rightward.stream], states, labels)
    return pointwise(rightward.output, F.elu(features))
