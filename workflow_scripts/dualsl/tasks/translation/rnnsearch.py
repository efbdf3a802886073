"""RNNSearch (Bahdanau et al. 2015), with the two-GRU decoder that the paper builds on."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from dualsl.tasks.translation.network import EncoderDecoder
from dualsl.text.embedding import Embedding
from dualsl.text.recurrent import run_recurrent
from dualsl.text.softmax import Softmax, previous_tokens
from dualsl.text.vocabulary import PAD


class Memory(NamedTuple):
    """The encoded sources. All hypotheses of a sentence share its row."""

    states: Tensor  # [batch, source, 2 * hidden]
    keys: Tensor  # [batch, 1, source, attention]
    padding: Tensor  # [batch, 1, source], −inf at padding and 0 elsewhere


class RNNSearch(EncoderDecoder):
    def __init__(
        self,
        source_words: int,
        target_words: int,
        embedding: int,
        hidden: int,
        attention: int | None = None,
        dropout: float = 0.0,
        tied: bool = False,
    ) -> None:
        super().__init__()
        context = 2 * hidden
        attention = attention or context
        self.dropout = nn.Dropout(dropout)
        self.source_embedding = Embedding(source_words, embedding)
        self.forward_encoder = nn.GRU(embedding, hidden, batch_first=True)
        self.backward_encoder = nn.GRU(embedding, hidden, batch_first=True)
        self.first_state = nn.Linear(context, hidden)
        self.key = nn.Linear(context, attention)
        self.query = nn.Linear(hidden, attention, bias=False)
        self.energy = nn.Linear(attention, 1, bias=False)
        self.target_embedding = Embedding(target_words, embedding)
        self.word_cell = nn.GRUCell(embedding, hidden)
        self.context_cell = nn.GRUCell(context, hidden)
        self.read_out = nn.Linear(hidden + embedding + context, embedding)
        self.output = Softmax(self.target_embedding, tied)
        self._start_sharp()

    @torch.no_grad()
    def _start_sharp(self) -> None:
        """Attention is learnt much sooner if it starts uneven, over states that favour their own
        word. From torch's defaults it stays flat for most of an epoch.
        """
        self.source_embedding.weight *= 2
        for layer in (self.key, self.query, self.energy):
            layer.weight *= 3
        for encoder in (self.forward_encoder, self.backward_encoder):
            _, keep_gate, _ = encoder.get_parameter("bias_ih_l0").chunk(3)
            keep_gate -= 1.5

    def encode(self, source: Tensor) -> tuple[Memory, Tensor]:
        """[batch, source] → the memory, and the decoder's first state [batch, 1, hidden]."""
        real = source != PAD
        lengths = real.sum(1, keepdim=True)
        # Each sentence is reversed within its own length, so that padding always comes last.
        mirror = (lengths - 1 - torch.arange(source.size(1), device=source.device)) % source.size(1)
        rows = torch.arange(len(source), device=source.device)[:, None]
        words = self.dropout(self.source_embedding(source))
        onward, _ = run_recurrent(self.forward_encoder, words)
        backward, _ = run_recurrent(self.backward_encoder, words[rows, mirror])
        states = torch.cat([onward, backward[rows, mirror]], -1) * real[..., None]
        first = torch.tanh(self.first_state(states.sum(1) / lengths))
        keys = self.key(states)
        padding = torch.zeros_like(source, dtype=keys.dtype).masked_fill(~real, -torch.inf)
        return Memory(states.to(keys.dtype), keys[:, None], padding[:, None]), first[:, None]

    def advance(self, memory: Memory, state: Tensor, word: Tensor) -> tuple[Tensor, ...]:
        """One step: [batch, beam, hidden], [batch, beam, embedding] → state, context, attention."""
        shape = state.shape
        proposal = self.word_cell(word.flatten(0, 1), state.flatten(0, 1))
        query = self.query(proposal).view(*shape[:2], 1, -1)
        energies = self.energy((memory.keys + query).tanh_()).squeeze(-1) + memory.padding
        weights = energies.softmax(-1)
        context = weights @ memory.states
        return self.context_cell(context.flatten(0, 1), proposal).view(shape), context, weights

    def unroll(self, memory: Memory, state: Tensor, words: Tensor) -> list[Tensor]:
        """What `advance` gives for each of [batch, length, embedding], joined along the length."""
        steps = []
        for word in words.split(1, dim=1):
            steps.append(self.advance(memory, state, word))
            state = steps[-1][0]
        return [torch.cat(column, 1) for column in zip(*steps, strict=True)]

    def combine(self, state: Tensor, word: Tensor, context: Tensor) -> Tensor:
        features: Tensor = self.dropout(self.read_out(torch.cat([state, word, context], -1)).tanh())
        return features

    def read(self, memory: Memory, state: Tensor, previous: Tensor) -> Tensor:
        words = self.dropout(self.target_embedding(previous))
        states, contexts, _ = self.unroll(memory, state, words)
        return self.combine(states, words, contexts)

    def step(self, memory: Memory, state: Tensor, previous: Tensor) -> tuple[Tensor, Tensor]:
        word = self.target_embedding(previous)
        state, context, _ = self.advance(memory, state, word)
        return self.output.log_prob(self.combine(state, word, context)), state

    def attention(self, source: Tensor, target: Tensor) -> Tensor:
        return self.unroll(*self.encode(source), self.target_embedding(previous_tokens(target)))[2]
