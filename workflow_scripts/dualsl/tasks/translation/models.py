"""The primal model translates x to y, and the dual model y to x."""

from torch import Tensor

from dualsl.files import read_lines
from dualsl.tasks.translation.beam import beam_search
from dualsl.tasks.translation.bleu import tokenised_bleu
from dualsl.tasks.translation.rnnsearch import RNNSearch
from dualsl.text.vocabulary import END, PAD, Vocabulary
from dualsl.training.dataset import Batch, Dataset, Split
from dualsl.training.model import Model

HYPOTHESES_AT_ONCE = 400


class Translator(Model):
    metric = "bleu"

    def __init__(
        self, source: str, target: str, data: Dataset, valid_beam: int, **sizes: int
    ) -> None:
        super().__init__()
        self.source, self.target, self.valid_beam = source, target, valid_beam
        self.vocabulary = Vocabulary.load(data.folder, target)
        source_words = len(Vocabulary.load(data.folder, source))
        self.network = RNNSearch(source_words, len(self.vocabulary), **sizes)  # type: ignore[arg-type]

    def log_prob(self, batch: Batch) -> Tensor:
        return self.network.log_prob(getattr(batch, self.source), getattr(batch, self.target))

    def translate(self, split: Split, beam: int) -> list[str]:
        """One tokenised line for each example, in order. An empty source gives an empty line."""
        self.eval()
        lines = [""] * len(split)
        for batch in split.batches(self.source, size=max(1, HYPOTHESES_AT_ONCE // beam)):
            source: Tensor = getattr(batch, self.source)
            limits = (2 * (source != PAD).sum(1) + 10).masked_fill(source[:, 0] == END, 1)
            outputs = beam_search(self.network, source, beam, limits)
            for row, output in zip(batch.rows.tolist(), outputs.tolist(), strict=True):
                lines[row] = " ".join(self.vocabulary.decode(output))
        return lines

    def references(self, split: Split) -> list[str]:
        """Tokenised, with their rare words intact: UNK earns nothing."""
        return read_lines(split.folder / f"{split.name}.{self.target}.tok.txt")

    def validate(self, split: Split) -> float:
        hypotheses = self.translate(split, self.valid_beam)
        return tokenised_bleu(hypotheses, [self.references(split)]).score


def build(role: str, settings: dict, data: Dataset) -> Model:
    source, target = ("x", "y") if role == "primal" else ("y", "x")
    return Translator(source, target, data, **settings)
