"""What RNNSearch and the Transformer share, and what decoding asks of them."""

from typing import Any

from torch import Tensor, nn

from dualsl.models.text.copier import Copier
from dualsl.models.text.softmax import Softmax, previous_tokens, sequence_log_prob


class EncoderDecoder(nn.Module):
    output: Softmax
    copier: Copier | None
    room = 0  # tokens that any output may have, however short its source

    def encode(self, source: Tensor) -> tuple[Any, Tensor]:
        """A named tuple whose parts have a row for each sentence, and a state [batch, 1, ...]."""
        raise NotImplementedError

    def read(self, memory: Any, state: Tensor, previous: Tensor) -> Tensor:
        """[batch, length] previous tokens → the softmax's features [batch, length, size]."""
        raise NotImplementedError

    def step(self, memory: Any, state: Tensor, previous: Tensor) -> tuple[Tensor, Tensor]:
        """[batch, beam] previous tokens → features [batch, beam, size] and the new state."""
        raise NotImplementedError

    def attention(self, source: Tensor, target: Tensor) -> Tensor:
        """Where the decoder looks as it writes each token: [batch, target, source]."""
        raise NotImplementedError

    def features(self, source: Tensor, target: Tensor, rows: Tensor | None = None) -> Tensor:
        """With `rows`, target n translates source `rows[n]`, and each source is encoded once."""
        memory, state = self.encode(source)
        if rows is not None:
            memory, state = select(memory, rows), state[rows]
        return self.read(memory, state, previous_tokens(target))

    def log_prob(self, source: Tensor, target: Tensor, rows: Tensor | None = None) -> Tensor:
        """[batch, source], [batch, target] → [batch]"""
        return sequence_log_prob(self.output, self.features(source, target, rows), target)


def select(memory: Any, rows: Tensor) -> Any:
    return type(memory)(*(tensor[rows] for tensor in memory))
