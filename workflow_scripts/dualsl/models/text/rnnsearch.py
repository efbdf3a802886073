"""RNNSearch (Bahdanau et al. 2015), with the two-GRU decoder that the paper builds on."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from dualsl.data.text.vocabulary import PAD
from dualsl.models.kernels.alignment import aligned_linear
from dualsl.models.kernels.dropout import Dropout
from dualsl.models.kernels.precision import autocast
from dualsl.models.kernels.recurrent import run_recurrent
from dualsl.models.kernels.stepwise import gru_gates, repeated, run_side_by_side
from dualsl.models.text.copier import Copier
from dualsl.models.text.embedding import Embedding
from dualsl.models.text.encoder_decoder import EncoderDecoder
from dualsl.models.text.softmax import Softmax, previous_tokens


class Memory(NamedTuple):
    """The encoded sources. All hypotheses of a sentence share its row."""

    states: Tensor  # [batch, source, 2 * hidden]
    keys: Tensor  # [batch, 1, source, attention], doubled
    padding: Tensor  # [batch, 1, source], −inf at padding and 0 elsewhere
    copies: Tensor  # [batch, source, embedding] for a `Copier`; without one it is not read


def softmax(energies: Tensor) -> Tensor:
    return energies.softmax(-1, energies.dtype)  # which CUDA's autocast would make fp32


class RNNSearch(EncoderDecoder):
    stepwise = True  # use `dualsl.models.kernels.stepwise` in place of torch's own GRUs

    def __init__(
        self,
        source_words: int,
        target_words: int,
        embedding: int,
        hidden: int,
        attention: int | None = None,
        dropout: float = 0.0,
        tied: bool = False,
        cutoffs: Sequence[int] = (),
        copying: bool = False,
    ) -> None:
        super().__init__()
        context = 2 * hidden
        attention = attention or context
        self.dropout = Dropout(dropout)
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
        self.output = Softmax(self.target_embedding, tied, cutoffs)
        self.copier = Copier(source_words, self.read_out.in_features) if copying else None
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
        words = self.dropout(autocast(self.source_embedding(source)))
        mirror = (mirror + source.size(1) * rows).flatten()

        def mirrored(values: Tensor) -> Tensor:
            return values.flatten(0, 1).index_select(0, mirror).view(values.shape)

        encoders, inputs = [self.forward_encoder, self.backward_encoder], [words, mirrored(words)]
        if source.is_cuda or not self.stepwise:
            onward, backward = (states for states, _ in map(run_recurrent, encoders, inputs))
        else:
            onward, backward = run_side_by_side(encoders, inputs)
        states = torch.cat([onward, mirrored(backward)], -1) * real[..., None]
        first = torch.tanh(self.first_state(states.sum(1) / lengths))
        keys = 2 * self.key(states)
        padding = torch.zeros_like(source, dtype=keys.dtype).masked_fill(~real, -torch.inf)
        copies = self.copier.vectors(source, self.output.weight) if self.copier else source
        memory = Memory(states.to(keys.dtype), keys[:, None], padding[:, None], copies)
        return memory, first[:, None]

    def advance(self, memory: Memory, state: Tensor, word: Tensor) -> tuple[Tensor, ...]:
        """One step: [batch, beam, hidden], [batch, beam, embedding] → state, context, attention."""
        shape = state.shape
        proposal = self.word_cell(word.flatten(0, 1), state.flatten(0, 1))
        query = 2 * self.query(proposal).view(*shape[:2], 1, -1)
        # tanh(z) is 2σ(2z) − 1. That is faster, and the softmax cancels the constant.
        halves = self.energy((memory.keys + query).sigmoid_()).squeeze(-1)
        weights = softmax(memory.padding.add(halves, alpha=2))
        context = weights @ memory.states
        return self.context_cell(context.flatten(0, 1), proposal).view(shape), context, weights

    def unroll(self, memory: Memory, state: Tensor, words: Tensor) -> list[Tensor]:
        """What `advance` gives for each of [batch, length, embedding], joined along the length."""
        if self.stepwise:
            return self.unroll_stepwise(memory, state[:, 0], words)
        steps = []
        for word in words.split(1, dim=1):
            steps.append(self.advance(memory, state, word))
            state = steps[-1][0]
        return [torch.cat(column, 1) for column in zip(*steps, strict=True)]

    def unroll_stepwise(self, memory: Memory, state: Tensor, words: Tensor) -> list[Tensor]:
        """The same, with all that does not depend on the state taken out of the loop."""
        (rows, steps, _), first, second = words.shape, self.word_cell, self.context_cell
        recall = repeated(first.weight_hh.T, first.bias_hh, steps, rows)
        # One product of the proposal serves the attention and the second GRU.
        sizes = [self.query.out_features, len(second.weight_hh)]
        both = torch.cat([2 * self.query.weight, second.weight_hh])
        project = repeated(both.T, functional.pad(second.bias_hh, (sizes[0], 0)), steps, rows)
        padding = memory.padding.view(-1, 1)
        energies = repeated(2 * self.energy.weight.T, padding.repeat(steps, 1), steps, len(padding))
        # The context is a weighted mean, so the second GRU can project the source's states first.
        gather = repeated(memory.states @ second.weight_ih.T, second.bias_ih, steps, 1)

        states, attention = [], []
        for word in aligned_linear(words, first.weight_ih, first.bias_ih).unbind(1):
            proposal = gru_gates(word, recall(state), state)
            query, recalled = project(proposal).split(sizes, 1)
            activations = (memory.keys + query[:, None, None]).sigmoid_()
            attention.append(softmax(energies(activations.flatten(0, 2)).view(rows, 1, -1)))
            state = gru_gates(gather(attention[-1]).squeeze(1), recalled, proposal)
            states.append(state)
        weights = torch.cat(attention, 1)
        return [torch.stack(states, 1), weights @ memory.states, weights]

    def combine(
        self, memory: Memory, word: Tensor, state: Tensor, context: Tensor, attention: Tensor
    ) -> Tensor:
        inputs, layer = torch.cat([state, word, context], -1), self.read_out
        features: Tensor = self.dropout(aligned_linear(inputs, layer.weight, layer.bias).tanh())
        if self.copier:
            features = features + self.copier(inputs, attention, memory.copies)
        return features

    def read(self, memory: Memory, state: Tensor, previous: Tensor) -> Tensor:
        words = self.dropout(autocast(self.target_embedding(previous)))
        return self.combine(memory, words, *self.unroll(memory, state, words))

    def step(self, memory: Memory, state: Tensor, previous: Tensor) -> tuple[Tensor, Tensor]:
        word = self.target_embedding(previous)
        state, context, attention = self.advance(memory, state, word)
        return self.combine(memory, word, state, context, attention), state

    def attention(self, source: Tensor, target: Tensor) -> Tensor:
        return self.unroll(*self.encode(source), self.target_embedding(previous_tokens(target)))[2]
