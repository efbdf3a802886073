"""Sample from PixelCNN++, computing for each pixel only what is new."""

import copy
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from dualsl.models.images import logistic_mixture
from dualsl.models.images.cached_layers import (
    FrozenPointwise,
    PixelConvolution,
    PixelUpsampling,
    RowConvolution,
    RowUpsampling,
)
from dualsl.models.images.layers import Pointwise, ShiftedConvolution, ShiftedUpsampling
from dualsl.models.images.pixelcnn import PixelCNN, check_side, encode
from dualsl.models.noise import noise_by_row


def sample(model: PixelCNN, labels: Tensor, side: int, seed: int, temperature: float = 1) -> Tensor:
    """One uint8 image for each of `labels` [N]: [N, C, side, side], on the model's device.

    The noise depends only on the seed and the side, so two models can share it. A model
    without classes takes only N from the labels. Dropout is off, and the model is left as it was.
    """
    shape = (side, side, 1 + model.channels)
    device = next(model.parameters()).device
    noise = noise_by_row(len(labels), shape, seed).permute(1, 2, 0, 3).contiguous().to(device)

    def draw(parameters: Tensor, row: int, column: int) -> Tensor:
        return logistic_mixture.draw(parameters, noise[row, column], temperature)

    return fill_in(model, labels.to(device), side, draw)


def fill_in(
    model: PixelCNN, labels: Tensor, side: int, choose: Callable[[Tensor, int, int], Tensor]
) -> Tensor:
    """Build uint8 images [N, C, side, side] in raster order, in fp32.

    `choose(mixture parameters [N, parameters], row, column)` gives each pixel, as uint8 [N, C].
    """
    check_side(side)
    batch, device = len(labels), labels.device
    images = torch.empty(batch, model.channels, side, side, dtype=torch.uint8, device=device)
    with torch.inference_mode(), torch.autocast(device.type, enabled=False):
        downward = _with_caches(model.downward, batch, side, by_pixel=False)
        rightward = _with_caches(model.rightward, batch, side, by_pixel=True)
        above = torch.zeros(batch, 1, side, model.channels + 1, device=device)
        layout = model.layout(labels, (side, side))
        for row, places in enumerate([None] * side if layout is None else layout.split(1, 1)):
            parts = downward(above, labels[:, None, None], places)
            context = [part[:, 0].unbind(1) for part in parts]
            left = torch.zeros(batch, model.channels + 1, device=device)
            for column in range(side):
                # A coarse row is narrower, and has a pixel only at every second or fourth column.
                here = (
                    part[column * len(part) // side]
                    for part in context
                    if column * len(part) % side == 0
                )
                pixel = choose(rightward(left, labels, here), row, column)
                images[:, :, row, column] = pixel
                left = encode(pixel)
            above = encode(images[:, :, row : row + 1].permute(0, 2, 3, 1))
    return images


def _with_caches(module: nn.Module, batch: int, width: int, by_pixel: bool) -> Any:
    """A twin of `module` in evaluation mode, whose layers take a row or a pixel at a time."""
    match module:
        case Pointwise():
            return FrozenPointwise(module)
        case ShiftedConvolution():
            return PixelConvolution(module, batch, width) if by_pixel else RowConvolution(module)
        case ShiftedUpsampling():
            return PixelUpsampling(module, width) if by_pixel else RowUpsampling(module)
        case nn.ModuleList():
            return [_with_caches(block, batch, width, by_pixel) for block in module]
    twin = copy.copy(module)
    twin.training = False
    for name, child in module.named_children():
        # Instance attributes hide the submodules, which the twin shares with the original.
        child_width = width // 2 if name == "lower" else width
        vars(twin)[name] = _with_caches(child, batch, child_width, by_pixel)
    return twin.forward
