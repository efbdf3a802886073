"""The Transformer (Vaswani et al. 2017), with layer normalisation before each block."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention

from dualsl.data.text.vocabulary import PAD
from dualsl.models.kernels.compiled import compilable
from dualsl.models.kernels.dropout import Dropout
from dualsl.models.text.embedding import Embedding
from dualsl.models.text.encoder_decoder import EncoderDecoder
from dualsl.models.text.softmax import Softmax, previous_tokens

Attend = Callable[[Tensor], Tensor]  # a block's projections → what its heads gather


class Memory(NamedTuple):
    """The encoded sources. All hypotheses of a sentence share its row."""

    keys_and_values: Tensor  # [batch, source, layers * 2 * size]
    real: Tensor  # [batch, 1, 1, source], false at padding


class Block(nn.Module):
    """x + out(middle(into(norm(x)))): attention and feed-forward blocks differ in the middle."""

    def __init__(self, size: int, into: int, out: int, dropout: float) -> None:
        super().__init__()
        self.norm, self.dropout = nn.LayerNorm(size), Dropout(dropout)
        self.into, self.out = nn.Linear(size, into), nn.Linear(out, size)

    def forward(self, states: Tensor, middle: Attend) -> Tensor:
        change: Tensor = self.dropout(self.out(middle(self.into(self.norm(states)))))
        return states + change


class Transformer(EncoderDecoder):
    copier = None

    def __init__(
        self,
        source_words: int,
        target_words: int,
        embedding: int,
        hidden: int,
        layers: int,
        heads: int,
        dropout: float = 0.0,
        tied: bool = False,
        cutoffs: Sequence[int] = (),
    ) -> None:
        super().__init__()
        self.size, self.layers, self.heads = embedding, layers, heads

        def blocks(into: int, out: int) -> nn.ModuleList:
            return nn.ModuleList(Block(embedding, into, out, dropout) for _ in range(layers))

        self.dropout = Dropout(dropout)
        self.source_embedding = Embedding(source_words, embedding)
        self.source_attention = blocks(3 * embedding, embedding)
        self.source_feed_forward = blocks(hidden, hidden)
        self.source_norm = nn.LayerNorm(embedding)
        self.keys_and_values = nn.Linear(embedding, layers * 2 * embedding)
        self.target_embedding = Embedding(target_words, embedding)
        self.target_attention = blocks(3 * embedding, embedding)
        self.cross_attention = blocks(embedding, embedding)
        self.target_feed_forward = blocks(hidden, hidden)
        self.target_norm = nn.LayerNorm(embedding)
        self.output = Softmax(self.target_embedding, tied, cutoffs)

    def embed(self, embedding: Embedding, tokens: Tensor, positions: Tensor) -> Tensor:
        rates = 1e4 ** -torch.linspace(0, 1, self.size // 2, device=tokens.device)
        angles = positions[:, None] * rates
        states: Tensor = embedding(tokens) + torch.cat([angles.sin(), angles.cos()], -1)
        return self.dropout(states)

    def split_heads(self, states: Tensor) -> Tensor:
        """[batch, length, size] → [batch, heads, length, size / heads]"""
        return states.unflatten(-1, (self.heads, -1)).transpose(1, 2)

    def attend(self, *parts: Tensor, visible: Tensor | None = None) -> Tensor:
        """Queries, keys and values, each [batch, length, size] → [batch, queries, size]

        `visible` says which keys count. Without it, a query sees its own key and those before.
        """
        queries, keys, values = map(self.split_heads, parts)
        if queries.is_cpu and queries.dtype == torch.bfloat16:  # torch's is eight times as slow
            gathered = attention_weights(queries, keys, visible) @ values
        else:
            causal = visible is None and queries.size(2) > 1
            gathered = scaled_dot_product_attention(queries, keys, values, visible, 0, causal)
        return gathered.transpose(1, 2).flatten(2)

    @compilable(any_shape=True)
    def encode(self, source: Tensor) -> tuple[Memory, Tensor]:
        """The state holds each layer's keys and values so far: [batch, beam, length, ...]."""
        real = (source != PAD)[:, None, None]
        states = self.embed(self.source_embedding, source, positions_in(source))
        for layer in range(self.layers):
            attention = self.source_attention[layer]
            states = attention(
                states, lambda projected: self.attend(*projected.chunk(3, -1), visible=real)
            )
            states = self.source_feed_forward[layer](states, torch.relu_)
        keys_and_values = self.keys_and_values(self.source_norm(states))
        nothing = keys_and_values.new_empty(len(source), 1, 0, self.layers, 2 * self.size)
        return Memory(keys_and_values, real), nothing

    def decode(
        self,
        memory: Memory,
        states: Tensor,
        look_back: Callable[[int, Tensor], Tensor],
        weights: list[Tensor] | None = None,
    ) -> Tensor:
        """`look_back` is each layer's attention to the target. `weights` collects that to the
        source, as [batch, heads, target, source].
        """
        parts = memory.keys_and_values.split(self.size, -1)

        def look_at_source(layer: int, queries: Tensor) -> Tensor:
            keys, values = parts[2 * layer : 2 * layer + 2]
            if weights is not None:
                heads = self.split_heads(queries), self.split_heads(keys)
                weights.append(attention_weights(*heads, memory.real))
            return self.attend(queries, keys, values, visible=memory.real)

        for layer in range(self.layers):
            states = self.target_attention[layer](states, partial(look_back, layer))
            states = self.cross_attention[layer](states, partial(look_at_source, layer))
            states = self.target_feed_forward[layer](states, torch.relu_)
        features: Tensor = self.target_norm(states)
        return features

    @compilable(any_shape=True)
    def read(
        self, memory: Memory, state: Tensor, previous: Tensor, weights: list[Tensor] | None = None
    ) -> Tensor:
        states = self.embed(self.target_embedding, previous, positions_in(previous))
        return self.decode(
            memory, states, lambda _, projected: self.attend(*projected.chunk(3, -1)), weights
        )

    def step(self, memory: Memory, state: Tensor, previous: Tensor) -> tuple[Tensor, Tensor]:
        position = previous.new_full((1,), state.size(2))
        state = nn.functional.pad(state, (0, 0, 0, 0, 0, 1))

        def look_back(layer: int, projected: Tensor) -> Tensor:
            state[:, :, -1, layer] = projected[..., self.size :]
            queries = projected[..., : self.size].flatten(0, 1)[:, None]
            keys, values = state[:, :, :, layer].flatten(0, 1).chunk(2, -1)
            return self.attend(queries, keys, values).view(*previous.shape, -1)

        states = self.embed(self.target_embedding, previous, position)
        return self.decode(memory, states, look_back), state

    def attention(self, source: Tensor, target: Tensor) -> Tensor:
        """The mean over all layers and heads."""
        weights: list[Tensor] = []
        self.read(*self.encode(source), previous_tokens(target), weights)
        return torch.cat(weights, 1).mean(1)


def attention_weights(queries: Tensor, keys: Tensor, visible: Tensor | None) -> Tensor:
    """Each [batch, heads, length, size] → [batch, heads, queries, keys]"""
    if visible is None:
        shape = (1, 1, queries.size(2), keys.size(2))
        visible = keys.new_ones(shape, dtype=torch.bool).tril(shape[3] - shape[2])
    # Keys first, since a CPU is slow at a softmax along short rows.
    energies = (keys @ queries.mT).movedim(2, 0).contiguous()
    hidden = energies.new_zeros(()).where(visible, -torch.inf).movedim(3, 0)
    return hidden.add(energies, alpha=keys.size(3) ** -0.5).softmax(0).movedim(0, 3)


def positions_in(tokens: Tensor) -> Tensor:
    return torch.arange(tokens.size(1), device=tokens.device)
