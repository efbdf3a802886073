"""Transformers' models, a token at a time, for our own beam search and sampling.

Their `generate` carries every row until the last has ended, where ours drop each as it ends.
"""

import inspect
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from dualsl.models.kernels.waits import drops_finished
from dualsl.models.pretrained.tokens import IGNORED, mean_logits
from dualsl.models.text.next_words import add_scores, draw, top


class Reader:
    """A network that has read a row of tokens for each hypothesis, and keeps them in its cache."""

    def __init__(self, network: Any) -> None:
        self.network, self.settings = network, network.generation_config
        self.cache: Any = None

    def read(self, tokens: Tensor | None) -> Tensor:
        """The next token's logits [rows, vocabulary], after [rows, 1] more, or the prompts."""
        raise NotImplementedError

    def keep(self, rows: Tensor, same_prompts: bool) -> None:
        """Row n becomes what `rows[n]` was."""
        raise NotImplementedError

    def logits(self, **inputs: Any) -> Tensor:
        outputs = self.network(**inputs)
        self.cache = outputs.get("cache")
        logits: Tensor = outputs.logits[:, -1].float()
        return logits

    def never_written(self) -> list[int]:
        """Such as Marian's padding, whose score was never trained."""
        alone = [words[0] for words in self.settings.bad_words_ids or [] if len(words) == 1]
        return [*alone, *(self.settings.suppress_tokens or [])]


class CausalReader(Reader):
    """The prompts are padded on the left."""

    def __init__(self, network: Any, prompts: Tensor, real: Tensor) -> None:
        super().__init__(getattr(network, "get_base_model", lambda: network)())  # with any LoRA
        self.tokens, self.real = prompts, real
        self.takes = inspect.signature(self.network.forward).parameters

    def read(self, tokens: Tensor | None) -> Tensor:
        if tokens is not None:
            self.tokens = torch.cat([self.tokens, tokens], 1)
            self.real = torch.cat([self.real, torch.ones_like(tokens)], 1)
        optional = {"position_ids": (self.real.cumsum(1) - 1).clamp(min=0), "logits_to_keep": 1}
        inputs = self.network.prepare_inputs_for_generation(
            self.tokens,
            next_sequence_length=None if self.cache is None else 1,
            is_first_iteration=tokens is None,
            attention_mask=self.real,
            cache=self.cache,
            use_cache=True,
            **{name: value for name, value in optional.items() if name in self.takes},
        )
        return self.logits(**inputs)

    def keep(self, rows: Tensor, same_prompts: bool) -> None:
        if self.cache is not None:  # a model without one reads all its tokens again
            self.cache.reorder_cache(rows)
        self.tokens, self.real = self.tokens[rows], self.real[rows]


class EncoderDecoderReader(Reader):
    """Every output follows the tokens of `opening`."""

    def __init__(self, network: Any, prompts: Tensor, real: Tensor, opening: list[int]) -> None:
        super().__init__(network)
        self.real, self.opening = real, prompts.new_tensor([opening] * len(prompts))
        self.encoded = network.get_encoder()(input_ids=prompts, attention_mask=real)

    def read(self, tokens: Tensor | None) -> Tensor:
        return self.logits(
            decoder_input_ids=self.opening if tokens is None else tokens,
            encoder_outputs=self.encoded,
            attention_mask=self.real,
            cache=self.cache,
            use_cache=True,
        )

    def keep(self, rows: Tensor, same_prompts: bool) -> None:
        if same_prompts:
            return self.cache.self_attention_cache.reorder_cache(rows)
        self.cache.reorder_cache(rows)
        self.real = self.real[rows]
        self.encoded["last_hidden_state"] = self.encoded.last_hidden_state[rows]


class Continuations:
    """The `Hypotheses` of one reader, or of an ensemble by its members' mean log-probability.

    Readers hold a row only for the hypotheses that are still open.
    """

    filler = IGNORED

    def __init__(self, readers: Sequence[Reader], end: int) -> None:
        self.readers, self.end = readers, end
        self.banned = [token for token in readers[0].never_written() if token != end]
        self.rows: Tensor | None = None  # [batch, beam]: the row that each hypothesis continues
        self.counts = torch.empty(0)  # [batch]: how many rows each prompt has

    def log_probs(self, previous: Tensor | None) -> Tensor:
        """[rows, vocabulary], after [rows] more tokens, or at first after the prompts."""
        tokens = None if previous is None else previous[:, None]
        log_probs = mean_logits([reader.read(tokens) for reader in self.readers]).log_softmax(1)
        log_probs[:, self.banned] = -torch.inf
        return log_probs

    def keep_rows(self, rows: Tensor, same_prompts: bool = False) -> None:
        for reader in self.readers:
            reader.keep(rows, same_prompts)

    def read_open(self, previous: Tensor, is_open: Tensor, places: tuple[Tensor, ...]) -> Tensor:
        """`log_probs` of the open hypotheses, which from now on have a row each, in order."""
        counts = is_open.sum(1)
        if self.rows is None:
            log_probs = self.log_probs(None)
        else:
            same_prompts = counts.equal(self.counts)
            if not same_prompts or counts.max() > 1:  # or else no row has moved
                self.keep_rows(self.rows[places], same_prompts)
            log_probs = self.log_probs(previous[places])
        self.counts = counts
        self.rows = is_open.flatten().cumsum(0).view_as(is_open).sub_(1).clamp_(min=0)
        return log_probs

    def extend(
        self, previous: Tensor, scores: Tensor, must_end: Tensor, width: int
    ) -> tuple[Tensor, Tensor, Tensor]:
        is_open = scores.isfinite()
        is_open[0, 0] |= ~is_open.any()  # on a GPU the search takes a few steps to notice its end
        places = is_open.nonzero(as_tuple=True)
        log_probs = self.read_open(previous, is_open, places)
        add_scores(log_probs[:, None], scores[places][:, None], must_end[places[0]], self.end)
        found, words = top(log_probs, width)
        shape = (*scores.shape, found.size(1))
        rivals = found.new_full(shape, -torch.inf).index_put_(places, found).flatten(1)
        best, among = top(rivals, width)
        return best, among // shape[2], words[self.rows].flatten(1).gather(1, among)

    def keep(self, sentences: Tensor, parents: Tensor) -> None:
        assert self.rows is not None
        self.rows = self.rows[sentences[:, None], parents]


def sample(texts: Continuations, noise: Tensor, temperature: float) -> Tensor:
    """[rows, length] tokens. Each row draws from its own noise, so none depends on its batch."""
    written = torch.full(noise.shape, IGNORED, device=noise.device)
    active = torch.arange(len(noise), device=noise.device)
    tokens, ended = torch.zeros_like(active), torch.zeros_like(active, dtype=torch.bool)
    for position in range(noise.size(1)):
        log_probs = texts.log_probs(tokens if position else None)
        tokens = draw(log_probs / temperature, noise[active, position])
        written[active, position] = tokens.masked_fill(ended, IGNORED)
        ended |= tokens == texts.end
        if drops_finished(position + 1, noise.device):
            if not len(going := (~ended).nonzero()[:, 0]):
                break
            if len(going) < len(active):
                texts.keep_rows(going)
                active, tokens, ended = active[going], tokens[going], ended[going]
    return written
