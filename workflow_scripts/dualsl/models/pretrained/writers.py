"""Transformers' models of text: as marginals, as translators, and as generators for a label."""

from collections.abc import Iterator
from functools import cached_property
from itertools import batched
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from dualsl.data.columns import Sequences
from dualsl.data.dataset import Batch, Split
from dualsl.data.readers.lines import one_line
from dualsl.data.sides import Side
from dualsl.data.text.language import language_of_side
from dualsl.data.text.pretrained import load_config, load_tokeniser, positions_of
from dualsl.data.text.vocabulary import PAD
from dualsl.errors import UserError
from dualsl.models.kernels.cheap_dropout import with_cheap_dropout
from dualsl.models.model import Decoding, Model, Outputs
from dualsl.models.noise import noise_by_row
from dualsl.models.pretrained import prompts
from dualsl.models.pretrained.decoding import Continuations, sample
from dualsl.models.pretrained.families import Causal, EncoderDecoder, Rows, family_of
from dualsl.models.pretrained.network import TransformersModel, reading, wrong_kind
from dualsl.models.pretrained.settings import HuggingFace
from dualsl.models.pretrained.tokens import IGNORED
from dualsl.models.text.beam import search
from dualsl.models.text.beam_outputs import Beams, Searched, batches_to_search

# Tokens that are scored, and samples that are written, together. Logits take most of the memory.
SCORED_AT_ONCE = {"cpu": 2048, "cuda": 16_384}
WRITTEN_AT_ONCE = {"cpu": 100, "cuda": 500}
SEARCHED_AT_ONCE = {"cpu": (320, 16_000), "cuda": (500, 40_000)}
READ_PADDING = ("rwkv", "xlstm")  # so what they wrote would depend on the batch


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
        if given and config.model_type in READ_PADDING:
            raise wrong_kind(settings.name, config, "one that can pass over padding")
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
        self.others: Any = nn.ModuleList()  # the rest of its ensemble

    def networks(self) -> list:
        return [model.network for model in (self, *self.others)]

    def inputs(self, batch: Batch) -> list[str]:
        return [""] * len(batch.rows)

    def prompts(self, batch: Batch) -> Rows:
        return self.family.prompts(
            [self.prefix + text + self.separator for text in self.inputs(batch)]
        )

    def log_prob(self, batch: Batch) -> Tensor:
        prompts, targets = self.prompts(batch), self.family.targets(batch.text(self.target.name))
        size = len(prompts)
        if not torch.is_grad_enabled():
            longest = max(map(len, prompts)) + max(map(len, targets))
            size = max(1, SCORED_AT_ONCE[self.network.device.type] // longest)
        parts = (slice(start, start + size) for start in range(0, len(prompts), size))
        with with_cheap_dropout(self.network):
            return torch.cat(
                [
                    self.family.log_probs(self.networks(), prompts[part], targets[part])
                    for part in parts
                ]
            )

    def continuations(self, prompts: Rows) -> Continuations:
        readers = [self.family.reader(network, prompts) for network in self.eval().networks()]
        return Continuations(readers, self.family.end)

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

    @torch.no_grad()
    def generate(self, split: Split, decoding: Decoding) -> list[str]:
        noise = noise_by_row(len(split), (decoding.length,), decoding.seed).to(split.y.device)
        texts: list[str] = []
        for part in batched(range(len(split)), WRITTEN_AT_ONCE[split.y.device.type], strict=False):
            prompts = self.prompts(split.take(np.array(part)))
            own_noise = noise[list(part), : self.family.room(prompts)]
            written = sample(self.continuations(prompts), own_noise, decoding.temperature)
            texts += map(self.text_of, written.tolist())
        return texts


class Translator(Writer):
    has_beam = True
    given: Side

    def inputs(self, batch: Batch) -> list[str]:
        return batch.text(self.given.name)

    def ensembled(self, second: "Translator") -> "Translator":
        self.others.append(second)
        return self

    def outputs(self, split: Split, target: Side, decoding: Decoding) -> Outputs:
        return Translations(self, split, target, decoding)

    @torch.no_grad()
    def search(self, split: Split, beam: int, keep: int) -> Iterator[Searched]:
        device = split.x.device
        # The data's own tokens are often whole words, so they count double.
        room = 2 * self.target.facts.get("longest", {}).get(self.target.name, 0)
        for batch in batches_to_search(split, self.given.name, beam, SEARCHED_AT_ONCE):
            prompts = self.prompts(batch)
            most = self.family.room(prompts)
            limits = [min(max(2 * len(prompt) + 10, room), most) for prompt in prompts]
            outputs = self.continuations(prompts)
            found = search(outputs, beam, torch.tensor(limits, device=device), keep)
            yield Searched(batch.rows.tolist(), getattr(batch, self.given.name), *found)


class Translations(Beams):
    model: Translator

    @cached_property
    def predictions(self) -> list[str]:
        return list(map(self.model.text_of, self.best))

    def lengths(self, batch: Searched) -> Tensor:
        return (batch.outputs != IGNORED).sum(2).clamp(min=1)

    def candidate_text(self, tokens: list[int]) -> str:
        return self.model.text_of(tokens)

    def candidate_column(self, candidates: Rows, device: torch.device) -> Sequences:
        language = language_of_side(self.target)
        words = (language.split(self.candidate_text(tokens)) for tokens in candidates)
        return Sequences.of(list(map(language.vocabulary.encode, words)), device)
