"""An encoder-decoder network as a model of one language given the other."""

from collections.abc import Callable, Iterator
from functools import cached_property

import torch
from torch import Tensor

from dualsl.data.columns import Sequences
from dualsl.data.dataset import Batch, Split
from dualsl.data.sides import Side
from dualsl.data.text.language import language_of_side
from dualsl.data.text.vocabulary import END, PAD, UNK
from dualsl.models.model import Decoding, Model, Outputs
from dualsl.models.text.beam import beam_search, length_limits
from dualsl.models.text.beam_outputs import Beams, Searched, batches_to_search
from dualsl.models.text.encoder_decoder import EncoderDecoder
from dualsl.models.text.ensemble import Ensemble
from dualsl.models.text.softmax import sequence_log_prob

AT_ONCE = {"cpu": (800, 24_000), "cuda": (3000, 120_000)}


class Translator(Model):
    initial_examples = 30_000
    has_beam = True

    def __init__(
        self,
        network: EncoderDecoder,
        source: Side,
        target: Side,
        valid_beam: int,
        label_smoothing: float,
    ) -> None:
        super().__init__()
        self.network, self.valid_beam, self.label_smoothing = network, valid_beam, label_smoothing
        self.source, self.target = language_of_side(source), language_of_side(target)
        if "longest" in target.facts:  # of texts whose lengths may be far from their sources'
            network.room = target.facts["longest"][target.name] + 1
        if network.copier:
            network.copier.in_target = self.in_target()

    def in_target(self) -> Tensor:
        """Each source word's number in the target's vocabulary, or PAD if it has none."""
        words = self.source.vocabulary.words[UNK + 1 :]
        numbers = torch.tensor([PAD] * (UNK + 1) + self.target.vocabulary.encode(words)[:-1])
        return numbers.masked_fill(numbers == UNK, PAD)

    def pair(self, batch: Batch) -> tuple[Tensor, Tensor]:
        return getattr(batch, self.source.side), getattr(batch, self.target.side)

    def replayable(self, batch: Batch) -> bool:
        return True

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

    def ensembled(self, second: "Translator") -> "Translator":
        self.network = Ensemble(self.network, second.network)
        return self

    def search(self, split: Split, beam: int, keep: int = 1) -> Iterator[Searched]:
        self.eval()
        for batch in batches_to_search(split, self.source.side, beam, AT_ONCE):
            source = self.pair(batch)[0]
            limits = length_limits(source, self.network.room)
            found = beam_search(self.network, source, beam, limits, keep)
            yield Searched(batch.rows.tolist(), source, *found)

    def outputs(self, split: Split, target: Side, decoding: Decoding) -> Outputs:
        return Translations(self, split, target, decoding)


class Translations(Beams):
    """An empty source gives no tokens."""

    model: Translator

    def lengths(self, batch: Searched) -> Tensor:
        return (batch.outputs != PAD).sum(2).clamp(min=1)

    def candidate_text(self, tokens: list[int]) -> str:
        return self.model.target.join(self.target.vocabulary.decode(tokens))

    def candidate_column(self, candidates: list[list[int]], device: torch.device) -> Sequences:
        """A place in the beam that stayed empty becomes the end mark alone."""
        rows = [[token for token in tokens if token != PAD] or [END] for tokens in candidates]
        return Sequences.of(rows, device)

    @cached_property
    def decoded(self) -> list[list[str]]:
        return list(map(self.target.vocabulary.decode, self.best))

    @property
    def tokens(self) -> list[list[str]]:
        """A translation is measured with its UNK, as in the paper. Other texts never show one."""
        return self.replaced if self.model.target.verbatim else self.decoded

    @cached_property
    def replaced(self) -> list[list[str]]:
        """Each unknown word becomes its source word's dictionary entry, or else that word itself.

        Its source word is the one with most attention, among those that it can stand for.
        """
        tokens, source = list(map(list, self.decoded)), self.model.source
        unknown = self.model.target.vocabulary.unknown
        for batch in () if source.has_subwords else self.beams:
            for row, places in self.attention_at_unknown(batch).items():
                words = source.split(self.split.text(source.side, row))
                for place, (number, attention) in places.items():
                    _, word = max(
                        zip(attention, words, strict=False),
                        key=lambda pair: (unknown(pair[1]) == number, pair[0]),
                    )
                    tokens[row][place] = source.dictionary.get(word, word)
        return tokens

    @torch.no_grad()
    def attention_at_unknown(self, batch: Searched) -> dict[int, dict[int, tuple[int, list]]]:
        """By row and place: each unknown word's number, and the attention as it was written."""
        found: dict[int, dict[int, tuple[int, list]]] = {}
        best, last = batch.outputs[:, 0], UNK + self.model.target.vocabulary.placeholders
        is_unknown = (best >= UNK) & (best <= last)
        if len(among := is_unknown.any(1).nonzero()[:, 0]):
            attention = self.model.eval().network.attention(batch.source[among], best[among])
            places = is_unknown.nonzero().tolist()
            written = best[is_unknown].tolist(), attention[is_unknown[among]].tolist()
            for (position, place), *word in zip(places, *written, strict=True):
                found.setdefault(batch.rows[position], {})[place] = tuple(word)
        return found

    @cached_property
    def predictions(self) -> list[str]:
        return list(map(self.model.target.join, self.tokens))

    @cached_property
    def answers(self) -> list[str]:
        return list(map(self.model.target.join, self.replaced))

    @cached_property
    def bleu_lines(self) -> list[str]:
        return list(map(self.model.target.for_bleu, self.tokens))

    def words(self, tokenise: Callable | None = None, of_answers: bool = False) -> list[str]:
        """From the tokens themselves, as multi-bleu.perl is used."""
        if of_answers and self.replaced != self.tokens:
            return list(map(self.model.target.for_bleu, self.replaced))
        return self.bleu_lines

    def files(self) -> dict[str, list[str]]:
        if self.model.target.verbatim:
            return {"txt": self.predictions}
        replaced = self.words(of_answers=True)
        return {"txt": self.predictions, "tok": self.words(), "unk_replaced.tok": replaced}
