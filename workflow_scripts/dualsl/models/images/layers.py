"""The weight-normalised layers of PixelCNN++. Features are [N, H, W, C]: channels come last."""

import math
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from dualsl.models.kernels.compiled import compilable

# Below this spread an output counts as constant, and initialisation does not rescale it.
MIN_SPREAD = 1e-4
# For fewer values than these, one slow operation beats several fast ones.
FEWEST_FOR_ELU, FEWEST_FOR_GLU = 1024, 16_384


class _ConcatELU(torch.autograd.Function):
    """ELU(±x) is the greater of ±x and exp(−|x|) − 1, so one exponential serves both halves."""

    @staticmethod
    def forward(ctx: Any, features: Tensor) -> Tensor:
        # Not in bf16, where subtracting 1 would lose the small values.
        exact = features.abs().to(torch.promote_types(features.dtype, torch.float32))
        floor = exact.mul_(-1 / math.log(2)).exp2_().sub_(1).to(features.dtype)
        outputs = torch.cat([features.maximum(floor), (-features).clamp_(min=floor)], -1)
        ctx.save_for_backward(outputs)
        return outputs

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> Tensor:
        both = torch.ops.aten.elu_backward(upstream, 1, 1, 1, True, *ctx.saved_tensors)
        return torch.sub(*_halves(both))


def _halves(features: Tensor) -> list[Tensor]:
    """Copies, since a CPU does not vectorise arithmetic on short runs of memory."""
    return [half.contiguous() for half in features.chunk(2, -1)]


@compilable()
def concat_elu(features: Tensor) -> Tensor:
    """[..., C] -> [..., 2C]: the ELU of the features and of their negatives."""
    if features.is_cpu and features.numel() >= FEWEST_FOR_ELU:
        return _ConcatELU.apply(features)
    return F.elu_(torch.cat([features, -features], -1))


def glu(features: Tensor) -> Tensor:
    """[..., 2C] -> [..., C]: the first half, gated by the second."""
    if features.is_cpu and features.numel() >= FEWEST_FOR_GLU:
        values, gates = _halves(features)
        return values * gates.sigmoid()
    return F.glu(features)


class NormalisedLayer(nn.Module):
    """A linear map whose weight is a gain times a unit vector for each output channel."""

    def __init__(self, shape: tuple[int, ...], initial_spread: float = 1.0) -> None:
        super().__init__()
        self.initial_spread = initial_spread
        self.direction = nn.Parameter(0.05 * torch.randn(shape))
        gain_shape = (shape[0], *(1 for _ in shape[1:]))
        self.gain = nn.Parameter(torch.full(gain_shape, initial_spread))
        self.bias = nn.Parameter(torch.zeros(shape[0]))

    def weight(self) -> Tensor:
        """[outputs, inputs, ...]"""
        # The fused kernel behind torch's own weight_norm, whose wrapper costs more than it does.
        return torch._weight_norm(self.direction, self.gain)

    def transform(self, features: Tensor, weight: Tensor) -> Tensor:
        raise NotImplementedError

    def forward(self, features: Tensor) -> Tensor:
        return self.transform(features, self.weight())

    def standardise(self, outputs: Tensor) -> Tensor:
        """Set gain and bias so that these outputs have mean 0 and the initial spread; redo them."""
        spread, mean = torch.std_mean(outputs.float().flatten(0, -2), 0, correction=0)
        factor = torch.where(spread > MIN_SPREAD, self.initial_spread / spread, 1.0)
        self.gain.mul_(factor.view_as(self.gain))
        self.bias.sub_(mean).mul_(factor)
        return (outputs - mean) * factor


class Pointwise(NormalisedLayer):
    """The same map at every position."""

    def __init__(self, inputs: int, outputs: int, initial_spread: float = 1.0) -> None:
        super().__init__((outputs, inputs), initial_spread)

    def transform(self, features: Tensor, weight: Tensor) -> Tensor:
        return F.linear(features, weight, self.bias)


class ShiftedConvolution(NormalisedLayer):
    """Sees its own row and those above: 3 columns centred on its own, or 1 or 2 ending there."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        kernel: tuple[int, int],
        stride: int = 1,
        initial_spread: float = 1.0,
    ) -> None:
        super().__init__((outputs, inputs, *kernel), initial_spread)
        self.kernel = kernel
        self.stride = stride

    def transform(self, features: Tensor, weight: Tensor) -> Tensor:
        return self.slide(features, weight, self.kernel[0] - 1)

    def slide(self, features: Tensor, weight: Tensor, rows_above: int = 0) -> Tensor:
        """Convolve as if zeros lay on both sides of the features and in `rows_above` them."""
        height, width = features.shape[1:3]
        # Padding both ends and cropping the result saves a padded copy of the input.
        padding = (rows_above, self.kernel[1] // 2)
        outputs = F.conv2d(features.permute(0, 3, 1, 2), weight, self.bias, self.stride, padding)
        rows, columns = (-(-size // self.stride) for size in (height, width))
        return outputs.permute(0, 2, 3, 1)[:, :rows, :columns]


class ShiftedUpsampling(NormalisedLayer):
    """Doubles the side: the transposed convolution with stride 2, for a kernel of 2 rows."""

    def __init__(self, channels: int, kernel: tuple[int, int]) -> None:
        super().__init__((channels, channels, *kernel))
        self.kernel = kernel

    def transform(self, features: Tensor, weight: Tensor) -> Tensor:
        cropped = (0, self.kernel[1] - 2)  # on the left: `output_padding` restores the right
        return F.conv_transpose2d(
            features.permute(0, 3, 1, 2), weight.transpose(0, 1), self.bias, 2, cropped, cropped
        ).permute(0, 2, 3, 1)
