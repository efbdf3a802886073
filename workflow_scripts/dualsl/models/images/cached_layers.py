"""Stand-ins for PixelCNN++'s layers that take their input piece by piece, in raster order.

The downward stream takes rows [N, 1, W, C], and the down-and-right stream takes pixels [N, C].
Each stand-in counts its own calls and keeps what later calls need, so it serves one batch. Where
the lower resolution has no new row or pixel, a strided layer gives None and an upsampling takes it.
"""

from collections import deque
from collections.abc import Sequence
from itertools import count

import torch
import torch.nn.functional as F
from torch import Tensor

from dualsl.models.images.layers import Pointwise, ShiftedConvolution, ShiftedUpsampling


class FrozenPointwise:
    """Needs no memory of the input, but normalises its weight only once."""

    def __init__(self, layer: Pointwise) -> None:
        self.weight, self.bias = layer.weight().T.contiguous().T, layer.bias

    def __call__(self, features: Tensor) -> Tensor:
        return F.linear(features, self.weight, self.bias)


class RowConvolution:
    """Keeps as many rows as the kernel has."""

    def __init__(self, layer: ShiftedConvolution) -> None:
        self.layer = layer
        self.weight = layer.weight().contiguous(memory_format=torch.channels_last)
        self.rows: deque[Tensor] = deque(maxlen=layer.kernel[0])
        self.calls = count()

    def __call__(self, row: Tensor) -> Tensor | None:
        if not self.rows:
            self.rows.append(torch.zeros_like(row))
        self.rows.append(row)
        if next(self.calls) % self.layer.stride:
            return None
        return self.layer.slide(torch.cat(list(self.rows), 1), self.weight)


class RowUpsampling:
    """A coarse row makes two fine ones; the second waits for the next call."""

    def __init__(self, layer: ShiftedUpsampling) -> None:
        self.layer, self.weight = layer, layer.weight()
        self.waiting: deque[Tensor] = deque()

    def __call__(self, row: Tensor | None) -> Tensor:
        if row is not None:
            self.waiting.extend(self.layer.transform(row, self.weight).split(1, 1))
        return self.waiting.popleft()


class PixelConvolution:
    """Applies the kernel's upper row to a whole row at once, and its lower row pixel by pixel."""

    def __init__(self, layer: ShiftedConvolution, batch: int, width: int) -> None:
        weight = layer.weight()
        span, self.stride, self.bias = layer.kernel[1], layer.stride, layer.bias
        # Each is [span * C, outputs], to match a window.
        self.upper, self.lower = weight.permute(2, 3, 1, 0).flatten(1, 2).contiguous()
        row = weight.new_zeros(batch, span - 1 + width, weight.shape[1])
        self.slots = row[:, span - 1 :].unbind(1)
        self.windows = [row[:, column : column + span].flatten(1) for column in range(width)]
        self.from_above: Sequence[Tensor] = ()
        self.calls = count()

    def __call__(self, pixel: Tensor) -> Tensor | None:
        row, column = divmod(next(self.calls), len(self.slots))
        if column == 0 and row % self.stride == 0:
            windows = torch.stack(self.windows[:: self.stride])
            self.from_above = F.linear(windows, self.upper.T, self.bias).unbind()
        self.slots[column].copy_(pixel)
        if row % self.stride or column % self.stride:
            return None
        return self.from_above[column // self.stride].addmm_(self.windows[column], self.lower)


class PixelUpsampling:
    """A coarse pixel makes a 2 x 2 square of fine ones, which wait in a queue for each row."""

    def __init__(self, layer: ShiftedUpsampling, width: int) -> None:
        self.weight = layer.weight().permute(2, 3, 1, 0).flatten(0, 1).contiguous()
        self.bias, self.width = layer.bias, width
        self.waiting: tuple[deque[Tensor], ...] = (deque(), deque())
        self.calls = count()

    def __call__(self, pixel: Tensor | None) -> Tensor:
        if pixel is not None:
            square = torch.baddbmm(self.bias, pixel.expand(4, -1, -1), self.weight).unbind()
            self.waiting[0].extend(square[:2])
            self.waiting[1].extend(square[2:])
        return self.waiting[next(self.calls) // self.width % 2].popleft()
