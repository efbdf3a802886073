"""Two translators of one architecture, which choose each word together."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from dualsl.models.text.encoder_decoder import EncoderDecoder
from dualsl.models.text.softmax import Level, Softmax, all_log_probs


class JointLevel(NamedTuple):
    """The members' mean log-probabilities, normalised again. Their features lie side by side."""

    members: list[list[Level]]

    def log_probs(self, features: Tensor) -> Tensor:
        first, second = map(all_log_probs, self.members, features.chunk(2, -1))
        return first.add_(second).div_(2).log_softmax(-1)


class JointSoftmax(nn.Module):
    TOKENS_AT_ONCE = 1000  # since each needs every word's probability

    def __init__(self, members: list[Softmax]) -> None:
        super().__init__()
        self.members = members

    def levels(self) -> list[JointLevel]:
        return [JointLevel([member.levels() for member in self.members])]

    def forward(self, features: Tensor, targets: Tensor) -> Tensor:
        (level,), size = self.levels(), self.TOKENS_AT_ONCE
        parts = zip(features.split(size), targets.split(size), strict=True)
        return torch.cat(
            [level.log_probs(part).gather(1, words[:, None])[:, 0] for part, words in parts]
        )


class Memories(tuple):
    """The tensors of the first member's memory, and then those of the second's."""

    def __new__(cls, *tensors: Tensor) -> "Memories":
        return super().__new__(cls, tensors)


class Ensemble(EncoderDecoder):
    """Its state has the members' on a last axis."""

    copier = None

    def __init__(self, first: EncoderDecoder, second: EncoderDecoder) -> None:
        super().__init__()
        self.first, self.second, self.room = first, second, first.room
        self.output = JointSoftmax([first.output, second.output])  # type: ignore[assignment]

    def encode(self, source: Tensor) -> tuple[Memories, Tensor]:
        memories, states = zip(self.first.encode(source), self.second.encode(source), strict=True)
        self.memory_type = type(memories[0])
        return Memories(*memories[0], *memories[1]), torch.stack(states, -1)

    def apart(self, memory: Memories, state: Tensor) -> list[tuple[EncoderDecoder, Any, Tensor]]:
        half = len(memory) // 2
        return [
            (self.first, self.memory_type(*memory[:half]), state[..., 0].contiguous()),
            (self.second, self.memory_type(*memory[half:]), state[..., 1].contiguous()),
        ]

    def read(self, memory: Memories, state: Tensor, previous: Tensor) -> Tensor:
        members = self.apart(memory, state)
        return torch.cat([net.read(own, now, previous) for net, own, now in members], -1)

    def step(self, memory: Memories, state: Tensor, previous: Tensor) -> tuple[Tensor, Tensor]:
        steps = [net.step(own, now, previous) for net, own, now in self.apart(memory, state)]
        features, states = zip(*steps, strict=True)
        return torch.cat(features, -1), torch.stack(states, -1)

    def attention(self, source: Tensor, target: Tensor) -> Tensor:
        return (self.first.attention(source, target) + self.second.attention(source, target)) / 2
