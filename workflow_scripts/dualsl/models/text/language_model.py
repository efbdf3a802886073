"""The LSTM language model: the marginal of all text, and with labels the text generator."""

from collections.abc import Sequence

from torch import Tensor, nn

from dualsl.data.dataset import Batch
from dualsl.models.kernels.alignment import aligned_linear
from dualsl.models.kernels.dropout import Dropout
from dualsl.models.kernels.recurrent import run_recurrent
from dualsl.models.model import Model
from dualsl.models.text.embedding import Embedding
from dualsl.models.text.softmax import (
    Softmax,
    previous_tokens,
    sequence_log_prob,
)

State = tuple[Tensor, Tensor]


class LanguageModel(Model):
    """P(text) for one side of the pairs or, given `classes`, P(text | label y)."""

    def __init__(
        self,
        side: str,
        words: int,
        embedding: int,
        hidden: int,
        dropout: float = 0.0,
        tied: bool = False,
        cutoffs: Sequence[int] = (),
        classes: int = 0,
    ) -> None:
        super().__init__()
        self.sides = side
        self.embedding = Embedding(words, embedding)
        self.lstm = nn.LSTM(embedding, hidden, batch_first=True)
        self.dropout = Dropout(dropout)
        self.read_state = nn.Linear(hidden, embedding)
        self.read_word = nn.Linear(embedding, embedding, bias=False)
        self.output = Softmax(self.embedding, tied, cutoffs)
        self.label = Embedding(classes, embedding) if classes else None

    def features(
        self, previous: Tensor, labels: Tensor, state: State | None = None
    ) -> tuple[Tensor, State]:
        """[batch, length] → [batch, length, embedding]. A label feeds LSTM and read-out."""
        inputs = self.dropout(self.embedding(previous))
        if self.label is not None:
            inputs = inputs + self.label(labels)[:, None]
        states, last = run_recurrent(self.lstm, inputs, state)
        of_state = aligned_linear(
            self.dropout(states), self.read_state.weight, self.read_state.bias
        )
        return of_state + aligned_linear(inputs, self.read_word.weight, None), last

    def replayable(self, batch: Batch) -> bool:
        return True

    def log_prob(self, batch: Batch) -> Tensor:
        tokens: Tensor = getattr(batch, self.sides)
        features, _ = self.features(previous_tokens(tokens), batch.y)
        return sequence_log_prob(self.output, features, tokens)
