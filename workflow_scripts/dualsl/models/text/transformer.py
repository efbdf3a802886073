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
POSITIONS_AHEAD = 8  # for which decoding makes room at a time


class Past:
    """The keys and values of the tokens that the hypotheses have read, in that order."""

    def __init__(self, values: Tensor) -> None:
        self.values = values  # [batch, layers * 2, heads, room for tokens, size / heads]

    def __getitem__(self, sentences: Tensor) -> "Past":
        return Past(self.values[sentences])

    def make_room(self, state: Tensor) -> Tensor:
        """For a token of each hypothesis. Returns their `state` for the tokens that it keeps."""
        _, beam, tokens = state.shape
        if tokens + beam <= self.values.size(3):
            return state
        kept = self.values[..., :tokens, :]
        if beam > 1 and tokens and state.is_cpu:  # a GPU would have to wait to count them
            # Hypotheses soon share their beginnings, and most tokens then belong to none.
            needed = state.any(1)
            tokens = int(needed.sum(1).max())
            order = needed.argsort(descending=True, stable=True)[:, None, :tokens]
            kept = kept.gather(3, order[:, None, ..., None].expand_as(kept[..., :tokens, :]))
            state = state.take_along_dim(order, 2)
        room = tokens + POSITIONS_AHEAD * beam
        self.values = kept.new_empty(*kept.shape[:3], room, kept.size(4))
        self.values[..., :tokens, :] = kept
        return state


class Memory(NamedTuple):
    """The encoded sources. All hypotheses of a sentence share its row."""

    keys_and_values: Tensor  # [batch, layers * 2, heads, source, size / heads]
    real: Tensor  # [batch, 1, 1, source], false at padding
    past: Past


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

    def parts(self, projected: Tensor) -> Tensor:
        """[batch, length, parts * size] → [batch, parts, heads, length, size / heads]"""
        heads = projected.unflatten(-1, (-1, self.heads, self.size // self.heads))
        return heads.permute(0, 2, 3, 1, 4)

    def attend(
        self, queries: Tensor, keys: Tensor, values: Tensor, visible: Tensor | None = None
    ) -> Tensor:
        """Each [batch, heads, length, size / heads] → [batch, queries, size]

        `visible` says which keys count. Without it, a query sees its own key and those before.
        """
        if queries.is_cpu and queries.dtype == torch.bfloat16:  # torch's is eight times as slow
            gathered = attention_weights(queries, keys, visible) @ values
        else:
            causal = visible is None
            gathered = scaled_dot_product_attention(queries, keys, values, visible, 0, causal)
        return gathered.transpose(1, 2).flatten(2)

    @compilable(any_shape=True)
    def encode(self, source: Tensor) -> tuple[Memory, Tensor]:
        """The state says which tokens of the `past` are a hypothesis's own: [batch, beam, tokens].

        A beam search so reorders only that, and never the keys and values.
        """
        real = (source != PAD)[:, None, None]
        states = self.embed(self.source_embedding, source, positions_in(source))

        def look_around(projected: Tensor) -> Tensor:
            queries, keys, values = self.parts(projected).unbind(1)
            return self.attend(queries, keys, values, real)

        for layer in range(self.layers):
            states = self.source_attention[layer](states, look_around)
            states = self.source_feed_forward[layer](states, torch.relu_)
        keys_and_values = self.parts(self.keys_and_values(self.source_norm(states)))
        if not torch.is_grad_enabled():  # a decoder reads them at every step
            keys_and_values = keys_and_values.contiguous()
        past = Past(keys_and_values[..., :0, :])
        return Memory(keys_and_values, real, past), real.new_empty(len(source), 1, 0)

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
        parts = memory.keys_and_values.unbind(1)

        def look_at_source(layer: int, projected: Tensor) -> Tensor:
            queries, (keys, values) = self.parts(projected).squeeze(1), parts[2 * layer :][:2]
            if weights is not None:
                weights.append(attention_weights(queries, keys, memory.real))
            return self.attend(queries, keys, values, memory.real)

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
        def look_back(layer: int, projected: Tensor) -> Tensor:
            return self.attend(*self.parts(projected).unbind(1))

        states = self.embed(self.target_embedding, previous, positions_in(previous))
        return self.decode(memory, states, look_back, weights)

    def step(self, memory: Memory, state: Tensor, previous: Tensor) -> tuple[Tensor, Tensor]:
        state = memory.past.make_room(state)
        batch, beam, start = state.shape
        past, position = memory.past.values[..., : start + beam, :], state[:1, 0].sum(1)
        newest = torch.eye(beam, dtype=torch.bool, device=state.device).expand(batch, -1, -1)
        state = torch.cat([state, newest], 2)

        def look_back(layer: int, projected: Tensor) -> Tensor:
            parts, own = self.parts(projected), past[:, 2 * layer : 2 * layer + 2]
            own[..., start:, :] = parts[:, 1:]
            return self.attend(parts[:, 0], own[:, 0], own[:, 1], state[:, None])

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
        visible = keys.new_ones((1, 1, keys.size(2), keys.size(2)), dtype=torch.bool).tril()
    # Keys first, since a CPU is slow at a softmax along short rows.
    energies = (keys @ queries.mT).movedim(2, 0).contiguous()
    hidden = energies.new_zeros(()).where(visible, -torch.inf).movedim(3, 0)
    return hidden.add(energies, alpha=keys.size(3) ** -0.5).softmax(0).movedim(0, 3)


def positions_in(tokens: Tensor) -> Tensor:
    return torch.arange(tokens.size(1), device=tokens.device)
