"""The primal model translates x to y, and the dual model y to x."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import torch
from torch import Tensor

from dualsl.data.dataset import Batch, Dataset, Split
from dualsl.data.text.language import Language, languages_of
from dualsl.data.text.vocabulary import END, UNK
from dualsl.models.model import Model
from dualsl.models.text.beam import beam_search, length_limits
from dualsl.models.text.encoder_decoder import EncoderDecoder
from dualsl.models.text.rnnsearch import RNNSearch
from dualsl.models.text.softmax import sequence_log_prob
from dualsl.models.text.transformer import Transformer
from dualsl.registry import Registry
from dualsl.tasks.translation.bleu import tokenised_bleu

ARCHITECTURES: Registry[dict[str, Any]] = {"rnnsearch": RNNSearch, "transformer": Transformer}
# Hypotheses, and their source tokens, that are decoded together.
AT_ONCE = {"cpu": (800, 24_000), "cuda": (3000, 120_000)}


class Translation(NamedTuple):
    tokens: list[str]
    unknown: dict[int, int]  # the place of each UNK → that of the source word with most attention


class Searched(NamedTuple):
    rows: list[int]
    source: Tensor
    outputs: Tensor  # [batch, kept, length], the best first
    merits: Tensor  # [batch, kept], log-probability over length


class Translator(Model):
    metric = "bleu"
    initial_examples = 30_000

    def __init__(
        self,
        source: Language,
        target: Language,
        architecture: str,
        valid_beam: int = 1,
        label_smoothing: float = 0.0,
        **sizes: Any,
    ) -> None:
        super().__init__()
        self.source, self.target = source, target
        self.valid_beam, self.label_smoothing = valid_beam, label_smoothing
        kind = ARCHITECTURES[architecture]
        sizes = {name: size for name, size in sizes.items() if size is not None}
        self.network: EncoderDecoder = kind(len(source.vocabulary), len(target.vocabulary), **sizes)

    def pair(self, batch: Batch) -> tuple[Tensor, Tensor]:
        return getattr(batch, self.source.side), getattr(batch, self.target.side)

    def initialise(self, batch: Batch) -> None:
        self.network.output.start_from_frequencies(self.pair(batch)[1])

    def log_prob(self, batch: Batch) -> Tensor:
        return self.network.log_prob(*self.pair(batch))

    def log_prob_and_loss(self, batch: Batch) -> tuple[Tensor, Tensor]:
        if not self.label_smoothing:
            return super().log_prob_and_loss(batch)
        source, target = self.pair(batch)
        features, output = self.network.features(source, target), self.network.output
        log_probs = sequence_log_prob(output, features, target)
        margins = sequence_log_prob(output.margin, features, target)
        return log_probs, self.label_smoothing * margins - log_probs

    def search(self, split: Split, beam: int, keep: int = 1) -> Iterator[Searched]:
        self.eval()
        size, tokens = (max(1, most // beam) for most in AT_ONCE[split.x.device.type])
        for batch in split.batches(self.source.side, size, tokens):
            source = self.pair(batch)[0]
            found = beam_search(self.network, source, beam, length_limits(source), keep)
            yield Searched(batch.rows.tolist(), source, *found)

    def translate(self, split: Split, beam: int, align: bool = False) -> list[Translation]:
        """One for each example, in order. An empty source gives no tokens."""
        return self.spell(self.search(split, beam), align)

    @torch.no_grad()
    def spell(self, batches: Iterable[Searched], align: bool) -> list[Translation]:
        """Each example's first output, in the data's order."""
        translations: dict[int, Translation] = {}
        for rows, source, outputs, _ in batches:
            unknown = self.align_unknown(source, outputs[:, 0]) if align else {}
            for place, (row, output) in enumerate(zip(rows, outputs[:, 0].tolist(), strict=True)):
                words = self.target.vocabulary.decode(output)
                translations[row] = Translation(words, unknown.get(place, {}))
        return [translations[row] for row in range(len(translations))]

    def align_unknown(self, source: Tensor, outputs: Tensor) -> dict[int, dict[int, int]]:
        """`Translation.unknown` by row. It names real words, never the end mark or padding."""
        found: dict[int, dict[int, int]] = {}
        rows = (outputs == UNK).any(1).nonzero()[:, 0]
        if len(rows):
            attention = self.network.attention(source[rows], outputs[rows])
            peaks = attention.masked_fill(source[rows, None] <= END, -1).argmax(-1).tolist()
            numbers = rows.tolist()
            for row, place in (outputs[rows] == UNK).nonzero().tolist():
                found.setdefault(numbers[row], {})[place] = peaks[row][place]
        return found

    def replace_unknown(self, translation: Translation, source: list[str]) -> list[str]:
        """Each UNK becomes its source word's dictionary entry, or else that word itself."""
        tokens = list(translation.tokens)
        if not self.target.has_subwords:
            for place, peak in translation.unknown.items():
                tokens[place] = self.source.dictionary.get(source[peak], source[peak])
        return tokens

    def validate(self, split: Split) -> float:
        lines = [
            self.target.for_bleu(each.tokens) for each in self.translate(split, self.valid_beam)
        ]
        references = self.target.references(split.name)
        return tokenised_bleu(lines, references, self.target.ignore_case).score


def build(role: str, settings: dict, data: Dataset) -> Model:
    source, target = languages_of(data).values()
    if role == "dual":
        source, target = target, source
    return Translator(source, target, **settings)
