"""Transformers' models of text: as marginals, as translators, and as generators for a label."""

import math
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import batched
from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers import LogitsProcessorList

from dualsl.data.columns import Sequences
from dualsl.data.dataset import Batch, Split
from dualsl.data.readers.lines import one_line
from dualsl.data.sides import Side
from dualsl.data.text.language import language_of_side
from dualsl.data.text.pretrained import load_config, load_tokeniser, positions_of, quietly
from dualsl.data.text.vocabulary import PAD
from dualsl.errors import UserError
from dualsl.models.model import Decoding, Model, Outputs
from dualsl.models.noise import noise_by_row
from dualsl.models.pretrained import prompts
from dualsl.models.pretrained.families import Causal, EncoderDecoder, Rows, family_of
from dualsl.models.pretrained.network import TransformersModel, reading, wrong_kind
from dualsl.models.pretrained.settings import HuggingFace
from dualsl.models.pretrained.tokens import IGNORED, padded
from dualsl.models.text.beam_outputs import Beams, Searched
from dualsl.models.text.next_words import draw

# Tokens that are scored, and hypotheses that are written, together. Logits take most of the memory.
SCORED_AT_ONCE = {"cpu": 2048, "cuda": 16_384}
WRITTEN_AT_ONCE = {"cpu": 100, "cuda": 500}
# A model's own defaults may suit one task, such as summaries of at least 56 tokens.
PLAIN_SEARCH = {
    "do_sample": False,
    "length_penalty": 1.0,
    "early_stopping": False,
    "min_length": 0,
    "no_repeat_ngram_size": 0,
    "repetition_penalty": 1.0,
    "return_dict_in_generate": False,
}
Choose = Callable[[int, Tensor], Tensor]  # changes the scores of the token at a position


def build_writer(settings: HuggingFace, given: Side | None, target: Side) -> Model:
    with reading(settings.name):
        if not given:
            return Writer(settings, None, target)
        return (Generator if "classes" in given.facts else Translator)(settings, given, target)


class Writer(TransformersModel):
    """P(text), or through `inputs` P(text | the other side)."""

    def __init__(self, settings: HuggingFace, given: Side | None, target: Side) -> None:
        super().__init__()
        config = load_config(folder := settings.folder(target))
        family = family_of(config)
        if not family or (not given and family is not Causal):
            wanted = "a causal language model" + " or an encoder-decoder" * bool(given)
            raise wrong_kind(settings.name, config, wanted)
        self.given, self.target, self.sides = given, target, "xy" if given else target.name
        self.tokeniser = load_tokeniser(folder)
        self.family = family(settings.name, self.tokeniser, positions_of(config, self.tokeniser))
        languages = prompts.languages_of(given, target)
        self.prefix = prompts.prefix_for(settings, config, languages)
        self.separator = settings.separator if given and family is Causal else ""
        if isinstance(self.family, EncoderDecoder) and (
            tags := prompts.tags_for(settings, self.tokeniser, languages)
        ):
            self.family.use_tags(*tags)
        self.load(settings, folder, family.auto_class, config, family.task)
        if self.new_weights:
            raise UserError(f"{settings.name} lacks weights to write text: {self.new_weights[0]}.")

    def inputs(self, batch: Batch) -> list[str]:
        return [""] * len(batch.rows)

    def prompts(self, batch: Batch) -> Rows:
        return self.family.prompts(
            [self.prefix + text + self.separator for text in self.inputs(batch)]
        )

    def log_prob(self, batch: Batch) -> Tensor:
        targets = self.family.targets(batch.text(self.target.name))
        return self.log_probs_of(self.prompts(batch), targets)

    def log_probs_of(self, prompts: Rows, targets: Rows) -> Tensor:
        size = len(prompts)
        if not torch.is_grad_enabled():
            longest = max(map(len, prompts)) + max(map(len, targets))
            size = max(1, SCORED_AT_ONCE[self.network.device.type] // longest)
        parts = (slice(start, start + size) for start in range(0, len(prompts), size))
        return torch.cat(
            [self.family.log_probs(self.network, prompts[part], targets[part]) for part in parts]
        )

    @torch.no_grad()
    @quietly()
    def write(self, prompts: Rows, length: int, choose: Choose, **options: Any) -> Rows:
        positions = iter(range(length))
        return self.family.generate(
            self.eval().network,
            prompts,
            max_new_tokens=min(length, self.family.room(prompts)),
            logits_processor=LogitsProcessorList(
                [lambda _, scores: choose(next(positions), scores)]
            ),
            eos_token_id=self.family.end,
            pad_token_id=self.family.pad,
            **PLAIN_SEARCH | options,
        )

    def text_of(self, tokens: list[int]) -> str:
        written = [token for token in tokens if token != IGNORED]
        options = {"skip_special_tokens": True, "clean_up_tokenization_spaces": False}
        return one_line(self.tokeniser.decode(written, **options))


class Generator(Writer):
    def __init__(self, settings: HuggingFace, given: Side, target: Side) -> None:
        super().__init__(settings, given, target)
        self.words = prompts.label_words(settings, given)

    def inputs(self, batch: Batch) -> list[str]:
        return [self.words[label] for label in batch.y.tolist()]

    def loss_scale(self, batch: Batch) -> Tensor:
        """As the built-in generator's, so that one λ suits both."""
        return 1 / (batch.x != PAD).sum(1)

    def generate(self, split: Split, decoding: Decoding) -> list[str]:
        noise = noise_by_row(len(split), (decoding.length,), decoding.seed).to(split.y.device)
        texts: list[str] = []
        for part in batched(range(len(split)), WRITTEN_AT_ONCE[split.y.device.type], strict=False):
            rows = np.array(part)
            sampler = sampling(noise[list(part)], decoding.temperature)
            written = self.write(
                self.prompts(split.take(rows)), decoding.length, sampler, num_beams=1
            )
            texts += map(self.text_of, written)
        return texts


def sampling(noise: Tensor, temperature: float) -> Choose:
    """Each row draws from its own noise, so that no sample depends on its batch."""

    def choose(position: int, scores: Tensor) -> Tensor:
        drawn = draw(scores / temperature, noise[:, position])
        return torch.full_like(scores, -torch.inf).scatter_(1, drawn[:, None], 0.0)

    return choose


class Translator(Writer):
    has_beam = True
    given: Side

    def inputs(self, batch: Batch) -> list[str]:
        return batch.text(self.given.name)

    def ensembled(self, second: "Translator") -> "Translator":
        """This one searches, and their mean probability ranks what it finds."""
        self.second = second
        return self

    def log_probs_of(self, prompts: Rows, targets: Rows) -> Tensor:
        log_probs = super().log_probs_of(prompts, targets)
        if not hasattr(self, "second"):
            return log_probs
        return log_probs.logaddexp(self.second.log_probs_of(prompts, targets)) - math.log(2)

    def outputs(self, split: Split, target: Side, decoding: Decoding) -> Outputs:
        return Translations(self, split, target, decoding)

    @torch.no_grad()
    def search(self, split: Split, beam: int, keep: int) -> Iterator[Searched]:
        device = split.x.device
        # The data's own tokens are often whole words, so they count double.
        room = 2 * self.target.facts.get("longest", {}).get(self.target.name, 0)
        for batch in split.batches(self.given.name, max(1, WRITTEN_AT_ONCE[device.type] // beam)):
            prompts = self.prompts(batch)
            limits = [max(2 * len(prompt) + 10, room) for prompt in prompts]
            ending = ending_at(
                torch.tensor(limits, device=device).repeat_interleave(beam), self.family.end
            )
            found = self.write(
                prompts, max(limits), ending, num_beams=beam, num_return_sequences=keep
            )
            log_probs = self.log_probs_of(
                [prompt for prompt in prompts for _ in range(keep)], found
            )
            outputs, real = padded(found, IGNORED, device)
            shape = len(prompts), keep
            source = getattr(batch, self.given.name)
            scores, order = (log_probs / real.sum(1)).view(shape).sort(descending=True, stable=True)
            ranked = outputs.view(*shape, -1).take_along_dim(order[..., None], 1)
            yield Searched(batch.rows.tolist(), source, ranked, scores)


def ending_at(limits: Tensor, end: int) -> Choose:
    """Each row has a limit of its own, so that no output depends on its batch."""

    def choose(position: int, scores: Tensor) -> Tensor:
        others = torch.arange(scores.size(1), device=scores.device) != end
        return scores.masked_fill((limits <= position + 1)[:, None] & others, -torch.inf)

    return choose


class Translations(Beams):
    model: Translator

    @cached_property
    def predictions(self) -> list[str]:
        return list(map(self.model.text_of, self.best))

    def lengths(self, batch: Searched) -> Tensor:
        return (batch.outputs != IGNORED).sum(2)

    def candidate_text(self, tokens: list[int]) -> str:
        return self.model.text_of(tokens)

    def candidate_column(self, candidates: Rows, device: torch.device) -> Sequences:
        language = language_of_side(self.target)
        words = (language.split(self.candidate_text(tokens)) for tokens in candidates)
        return Sequences.of(list(map(language.vocabulary.encode, words)), device)
