"""An architecture with a tokeniser of its own, and a metric. Copy this beside config.yaml:

en-de:
  dual: {model: {architecture: "bytes_model:Bytes", hidden: 64}}
  metrics: {dual: ["bytes_model:first_word"]}
"""

import torch
from torch import Tensor, nn

import dualsl

END, PAD = 256, -100


def to_bytes(texts: list[str], device: torch.device) -> Tensor:
    rows = [torch.tensor([*text.encode(), END]) for text in texts]
    return nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=PAD).to(device)


class ByteModel(dualsl.Model):
    """A GRU over the target's bytes, which starts from the mean of the given text's."""

    def __init__(self, given: str | None, target: str, hidden: int) -> None:
        super().__init__()
        self.given, self.target = given, target
        self.embedding = nn.Embedding(END + 1, hidden)
        self.gru = nn.GRU(hidden, hidden, batch_first=True)
        self.output = nn.Linear(hidden, END + 1)

    def first_state(self, batch: dualsl.Batch) -> Tensor:
        texts = batch.text(self.given) if self.given else [""] * len(batch.rows)
        tokens = to_bytes(texts, batch.rows.device)
        real = (tokens != PAD)[..., None]
        return ((self.embedding(tokens.clamp(0)) * real).sum(1) / real.sum(1))[None]

    def log_prob(self, batch: dualsl.Batch) -> Tensor:
        tokens = to_bytes(batch.text(self.target), batch.rows.device)
        previous = nn.functional.pad(tokens[:, :-1].clamp(0), (1, 0), value=END)
        states, _ = self.gru(self.embedding(previous), self.first_state(batch))
        return dualsl.token_log_prob(self.output(states), tokens)

    def generate(self, split: dualsl.Split, decoding) -> list[str]:
        def greedy(batch: dualsl.Batch) -> Tensor:
            state, tokens = self.first_state(batch), [torch.full_like(batch.rows[:, None], END)]
            ended = tokens[0] != END
            for _ in range(decoding.length):
                states, state = self.gru(self.embedding(tokens[-1]), state)
                tokens.append(self.output(states).argmax(-1))
                ended |= tokens[-1] == END
                if ended.all():
                    break
            missing = decoding.length + 1 - len(tokens)
            return nn.functional.pad(torch.cat(tokens[1:], 1), (0, missing), value=END)

        rows = self.collect(greedy, split.batches(self.given)).long().tolist()
        spelt = (bytes(row[: [*row, END].index(END)]) for row in rows)
        return [" ".join(text.decode(errors="ignore").split()) for text in spelt]


class Bytes(dualsl.Architecture):
    fits = [("text", "text"), (None, "text")]
    reads_text = True

    hidden: int

    def build(self, given: dualsl.Side | None, target: dualsl.Side) -> dualsl.Model:
        return ByteModel(given.name if given else None, target.name, self.hidden)


def first_word_is_right(outputs, references) -> list[float]:
    pairs = zip(outputs.predictions, references.texts, strict=True)
    return [100 * (output.split()[:1] == right[0].split()[:1]) for output, right in pairs]


first_word = dualsl.Metric("first_word", first_word_is_right, True, title="first word (%)")
