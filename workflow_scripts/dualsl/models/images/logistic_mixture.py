"""The distribution of one pixel in PixelCNN++: a mixture of discretised logistics.

An RGB pixel has 10 parameters a component, along dimension 1, in blocks of one value a component:
the logit of the weight, 3 means, 3 log-scales, and the couplings of green to red, blue to red and
blue to green. A grey pixel has a logit, a mean and a log-scale. Means and scales are in units in
which pixel values span [-1, 1].
"""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from dualsl.models.kernels.compiled import compilable

PARAMETERS = {1: 3, 3: 10}  # of a component, by the number of channels
HALF_BIN = 1 / 255
# The ceiling only keeps a bin's width from underflowing to zero.
LOG_SCALE_RANGE = (-7.0, 30.0)


def rescale(values: Tensor) -> Tensor:
    """Pixel values from 0 to 255 -> fp32 from -1 to 1."""
    return values.float() / 127.5 - 1


@compilable()
def log_prob(parameters: Tensor, pixels: Tensor) -> Tensor:
    """Parameters [N, parameters, ...] and uint8 pixels [N, channels, ...] -> fp32 nats [N, ...]."""
    logits, means, log_scales, couplings = _unpack(parameters, pixels.size(1))
    values = pixels.contiguous().unsqueeze(2)
    colours = rescale(values).unbind(1)
    joint = logits.log_softmax(1)
    for channel, value in enumerate(values.unbind(1)):
        offset = colours[channel] - _coupled_mean(means, couplings, colours[:channel])
        joint = joint + _log_bin_mass(offset, log_scales[channel], value)
    return joint.logsumexp(1)


def draw(parameters: Tensor, noise: Tensor, temperature: float = 1) -> Tensor:
    """Parameters [N, parameters] and uniform noise [N, 1 + channels] -> uint8 [N, channels].

    The noise picks the component, then each colour, by its inverse distribution function.
    A colour is rounded before the next depends on it, as `log_prob` assumes. A
    `temperature` below 1 narrows each component. Favouring the likelier ones too would leave many
    images all background.
    """
    channels = noise.size(1) - 1
    blocks = parameters.float().unflatten(1, (PARAMETERS[channels], -1))
    thresholds = blocks[:, 0].softmax(1).cumsum(1)[:, :-1]
    component = (noise[:, :1] >= thresholds).sum(1)
    chosen = blocks.take_along_dim(component[:, None, None], dim=2)
    _, means, log_scales, couplings = _unpack(chosen.flatten(1), channels)
    values: list[Tensor] = []
    colours: list[Tensor] = []
    logistics = (temperature * noise[:, 1:].logit()).split(1, 1)
    for log_scale, logistic in zip(log_scales, logistics, strict=True):
        colour = _coupled_mean(means, couplings, colours).addcmul(log_scale.exp(), logistic)
        values.append(colour.add_(1).mul_(127.5).round_().clamp_(0, 255))
        colours.append(rescale(values[-1]))
    return torch.cat(values, 1).to(torch.uint8)


def _unpack(
    parameters: Tensor, channels: int
) -> tuple[Tensor, list[Tensor], list[Tensor], list[Tensor]]:
    """Logits, then the means, log-scales and couplings: all fp32 [N, components, ...]."""
    logits, *blocks = parameters.float().chunk(PARAMETERS[channels], 1)
    log_scales = [F.hardtanh(block, *LOG_SCALE_RANGE) for block in blocks[channels : 2 * channels]]
    return logits, blocks[:channels], log_scales, [block.tanh() for block in blocks[2 * channels :]]


def _coupled_mean(
    means: list[Tensor], couplings: list[Tensor], earlier: Sequence[Tensor]
) -> Tensor:
    """The mean of the channel that follows the `earlier` ones."""
    mean = means[len(earlier)]
    for index, colour in enumerate(earlier, start=len(earlier) - 1):
        mean = mean.addcmul(couplings[index], colour)
    return mean


def _log_bin_mass(offset: Tensor, log_scale: Tensor, value: Tensor) -> Tensor:
    """log(σ(upper) − σ(lower)) for the bin whose centre is `offset` from the mean.

    The difference equals σ(upper) · σ(−lower) · (1 − exp(lower − upper)), which neither cancels nor
    underflows in the tails. The bin of 0 has only the first factor, and that of 255 the second.
    """
    precision = (-log_scale).exp()
    centre, half_width = offset * precision, HALF_BIN * precision
    has_upper, has_lower = (value < 255).float(), (value > 0).float()
    return (
        has_upper * F.logsigmoid(centre + half_width)
        + has_lower * F.logsigmoid(half_width - centre)
        + has_upper * has_lower * (-(-2 * half_width).expm1()).log()
    )
