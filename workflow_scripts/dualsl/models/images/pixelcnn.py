"""PixelCNN++ (Salimans et al. 2017), with or without a class label.

The wiring here serves the cached sampler too. That swaps the layers for ones that take a row or a
pixel at a time, so nothing in this file may mix positions except through a layer.
"""

from collections.abc import Iterator

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from dualsl.errors import UserError
from dualsl.models.images import logistic_mixture
from dualsl.models.images.layers import (
    NormalisedLayer,
    Pointwise,
    ShiftedConvolution,
    ShiftedUpsampling,
    concat_elu,
    glu,
)
from dualsl.models.kernels.compiled import compilable
from dualsl.models.kernels.dropout import dropout
from dualsl.models.kernels.precision import autocast

RESOLUTIONS = 3


def check_side(side: int) -> None:
    """Refuse images that cannot be halved for each lower resolution."""
    multiple = 2 ** (RESOLUTIONS - 1)
    if side < multiple or side % multiple:
        raise UserError(
            f"PixelCNN++ cannot model images with a side of {side} pixels. "
            f"Resize them to a multiple of {multiple}."
        )


def encode(colours: Tensor) -> Tensor:
    """uint8 [..., C] -> fp32 [..., C + 1]. The last channel is 1, to tell image from padding."""
    return F.pad(logistic_mixture.rescale(colours), (0, 1), value=1.0)


class GatedBlock(nn.Module):
    """A gated residual block, which also reads `links` other blocks' activated outputs."""

    def __init__(
        self, filters: int, kernel: tuple[int, int], links: int, dropout: float, classes: int
    ) -> None:
        super().__init__()
        self.dropout = dropout
        self.first = ShiftedConvolution(2 * filters, filters, kernel)
        self.link = Pointwise(2 * filters * links, filters) if links else None
        self.second = ShiftedConvolution(2 * filters, 2 * filters, kernel, initial_spread=0.1)
        self.label_bias = (
            nn.Parameter(0.05 * torch.randn(classes, 2 * filters)) if classes else None
        )

    @compilable()
    def forward(
        self, features: Tensor, activated: Tensor, links: list[Tensor], labels: Tensor | None
    ) -> Tensor:
        """`activated` is `concat_elu(features)`, which up to three blocks share."""
        hidden = self.first(activated)
        if self.link is not None:
            hidden = hidden + self.link(torch.cat(links, -1) if len(links) > 1 else links[0])
        gates = self.second(dropout(concat_elu(hidden), self.dropout, self.training))
        if self.label_bias is not None and labels is not None:
            gates = gates + F.embedding(labels, self.label_bias).to(gates.dtype)
        return features + glu(gates)


class Stream(nn.Module):
    """One stream from one resolution down: blocks, the lower resolutions, then blocks with skips.

    Each block of a `linked` stream also reads the matching block of the other stream.
    """

    def __init__(
        self,
        blocks: int,
        filters: int,
        dropout: float,
        classes: int,
        linked: bool,
        resolutions: int = RESOLUTIONS,
    ) -> None:
        super().__init__()
        kernel = (2, 2) if linked else (2, 3)

        def stack(count: int, links: int) -> nn.ModuleList:
            return nn.ModuleList(
                GatedBlock(filters, kernel, links, dropout, classes) for _ in range(count)
            )

        self.lowest = resolutions == 1
        self.descent = stack(blocks, int(linked))
        if not self.lowest:
            self.shrink = ShiftedConvolution(filters, filters, kernel, stride=2)
            self.lower = Stream(blocks, filters, dropout, classes, linked, resolutions - 1)
            self.grow = ShiftedUpsampling(filters, kernel)
        self.ascent = stack(blocks if self.lowest else blocks + 1, int(linked) + 1)

    def forward(
        self,
        features: Tensor,
        labels: Tensor | None,
        reads: Iterator[Tensor] | None = None,
        writes: list[Tensor] | None = None,
    ) -> Tensor:
        """Each block takes its link from `reads`, or adds its activated output to `writes`."""

        def advance(block: nn.Module, state: State, *skip: Tensor) -> State:
            links = [*skip] if reads is None else [next(reads), *skip]
            state = State(block(state.features, state.activated, links, labels))
            if writes is not None:
                writes.append(state.activated)
            return state

        state, skips = State(features), []
        for block in self.descent:
            skips.append(state)
            state = advance(block, state)
        if not self.lowest:
            skips.append(state)
            coarse = self.shrink(state.features)
            if coarse is not None:  # a cached layer gives None between the coarse grid's points
                coarse = self.lower(coarse, labels, reads, writes)
            state = State(self.grow(coarse))
        for block in self.ascent:
            state = advance(block, state, skips.pop().activated)
        return state.features


class State:
    """A stream's features, and their activation, which is computed once however many read it."""

    def __init__(self, features: Tensor) -> None:
        self.features = features
        self._activated: Tensor | None = None

    @property
    def activated(self) -> Tensor:
        if self._activated is None:
            self._activated = concat_elu(self.features)
        return self._activated


class Downward(nn.Module):
    """Everything that depends only on the rows above a pixel."""

    def __init__(
        self, channels: int, blocks: int, filters: int, dropout: float, classes: int
    ) -> None:
        super().__init__()
        self.entry = ShiftedConvolution(channels + 1, filters, (2, 3))
        self.rightward_entry = ShiftedConvolution(channels + 1, filters, (1, 3))
        self.stream = Stream(blocks, filters, dropout, classes, linked=False)

    def forward(self, above: Tensor, labels: Tensor | None, layout: Tensor | None) -> list[Tensor]:
        """The encoded pixel above each position -> all that `Rightward` reads, in its order."""
        inside = above[..., -1:]
        features, rightward = self.entry(above) * inside, self.rightward_entry(above) * inside
        if layout is not None:
            features, rightward = (part + layout.to(part.dtype) for part in (features, rightward))
        context = [rightward]
        self.stream(features, labels, writes=context)
        return context


class Rightward(nn.Module):
    """The down-and-right stream, which also sees a pixel's own row up to it, and the output."""

    def __init__(
        self, channels: int, blocks: int, filters: int, mixtures: int, dropout: float, classes: int
    ) -> None:
        super().__init__()
        self.entry = ShiftedConvolution(channels + 1, filters, (2, 1))
        self.stream = Stream(blocks, filters, dropout, classes, linked=True)
        self.output = Pointwise(filters, logistic_mixture.PARAMETERS[channels] * mixtures)

    def forward(self, left: Tensor, labels: Tensor | None, context: Iterator[Tensor]) -> Tensor:
        """The encoded pixel left of each position -> mixture parameters [..., parameters]."""
        features = next(context).addcmul(self.entry(left), left[..., -1:])
        features = self.stream(features, labels, reads=context)
        # In bf16 a mean would be off by up to a quarter of a bin.
        with torch.autocast(features.device.type, enabled=False):
            return self.output(F.elu(features.float()))


class PixelCNN(nn.Module):
    """P(image), or P(image | label) if there are `classes`. `blocks` counts a resolution's."""

    def __init__(
        self,
        blocks: int,
        filters: int,
        mixtures: int = 10,
        dropout: float = 0.5,
        classes: int = 0,
        channels: int = 3,
        layout: int = 0,
    ) -> None:
        super().__init__()
        self.classes, self.channels = classes, channels
        self.downward = Downward(channels, blocks, filters, dropout, classes)
        self.rightward = Rightward(channels, blocks, filters, mixtures, dropout, classes)
        self.cells = layout
        self.layouts = nn.Embedding(max(classes, 1), layout**2 * filters) if layout else None
        if self.layouts:
            nn.init.zeros_(self.layouts.weight)

    def layout(self, labels: Tensor | None, size: tuple[int, ...]) -> Tensor | None:
        """What each class has learnt about each place, which convolutions alone can hardly tell
        apart: [N, H, W, filters]. Without classes, N is 1.
        """
        if self.layouts is None:
            return None
        coarse = self.layouts.weight
        if self.classes and labels is not None:
            coarse = self.layouts(labels.flatten())
        coarse = coarse.unflatten(1, (self.cells, self.cells, -1)).permute(0, 3, 1, 2)
        return F.interpolate(coarse, size, mode="bilinear").permute(0, 2, 3, 1)

    def forward(self, images: Tensor, labels: Tensor | None = None) -> Tensor:
        """uint8 images [N, C, H, W], labels [N] -> mixture parameters [N, parameters, H, W].

        A model without classes ignores the labels.
        """
        for side in images.shape[2:]:
            check_side(side)
        if labels is not None:
            labels = labels[:, None, None]
        elif self.classes:
            raise ValueError("This PixelCNN is conditional: pass a label for each image.")
        pixels = autocast(encode(images.permute(0, 2, 3, 1)))
        above = F.pad(pixels[:, :-1], (0, 0, 0, 0, 1, 0))
        left = F.pad(pixels[:, :, :-1], (0, 0, 1, 0))
        context = self.downward(above, labels, self.layout(labels, images.shape[2:]))
        return self.rightward(left, labels, iter(context)).permute(0, 3, 1, 2)

    def log_prob(self, images: Tensor, labels: Tensor | None = None) -> Tensor:
        """uint8 images [N, C, H, W] and labels [N] -> fp32 nats [N]."""
        return logistic_mixture.log_prob(self(images, labels).contiguous(), images).sum((1, 2))

    @torch.no_grad()
    def initialise(self, images: Tensor, labels: Tensor | None = None) -> None:
        """Standardise each layer's outputs on this batch, in the order in which the layers run."""
        hooks = [
            layer.register_forward_hook(lambda layer, _, outputs: layer.standardise(outputs))
            for layer in self.modules()
            if isinstance(layer, NormalisedLayer)
        ]
        try:
            self(images, labels)
        finally:
            for hook in hooks:
                hook.remove()
