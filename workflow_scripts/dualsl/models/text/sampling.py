"""Translations drawn at random."""

import torch
from torch import Tensor

from dualsl.data.text.vocabulary import END, PAD
from dualsl.models.kernels.waits import drops_finished
from dualsl.models.text.beam import length_limits
from dualsl.models.text.encoder_decoder import EncoderDecoder, select
from dualsl.models.text.next_words import draw_words


@torch.no_grad()
def sample(network: EncoderDecoder, source: Tensor, count: int) -> Tensor:
    """From the model's own distribution, padded: [batch, count, length]."""
    limits, levels = length_limits(source, network.room)[:, None], network.output.levels()
    memory, state = network.encode(source)
    state = state.repeat_interleave(count, 1)
    drawn = source.new_full((len(source), count, int(limits.max())), PAD)
    active = torch.arange(len(source), device=source.device)
    words = source.new_full((len(source), count), END)
    ended = torch.zeros_like(words, dtype=torch.bool)
    for length in range(1, drawn.size(2) + 1):
        features, state = network.step(memory, state, words)
        words = draw_words(levels, features.flatten(0, 1)).view_as(words)
        words = words.masked_fill(limits[active] == length, END).masked_fill(ended, PAD)
        drawn[active, :, length - 1] = words
        ended |= words == END
        if not drops_finished(length, source.device):
            continue
        going = (~ended.all(1)).nonzero()[:, 0]
        if not len(going):
            break
        if len(going) < len(active):
            memory, state = select(memory, going), state[going]
            active, words, ended = active[going], words[going], ended[going]
    return drawn[..., :length]
