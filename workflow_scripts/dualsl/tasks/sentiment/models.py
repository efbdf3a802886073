"""The primal model classifies a review, and the dual model writes one for a label."""

from torch import Tensor

from dualsl.data.dataset import Batch, Dataset
from dualsl.data.text.vocabulary import PAD, Vocabulary
from dualsl.models.model import Model
from dualsl.models.text.language_model import LanguageModel
from dualsl.models.text.lstm_classifier import ReviewClassifier, inverse_square_length


class ReviewGenerator(LanguageModel):
    def loss_scale(self, batch: Batch) -> Tensor:
        """The mean over tokens, as in the authors' code."""
        return 1 / (batch.x != PAD).sum(1)

    def lambda_factor(self, batch: Batch) -> Tensor:
        return inverse_square_length(batch)


def build(role: str, settings: dict, data: Dataset) -> Model:
    words, classes = len(Vocabulary.load(data.folder, "x")), len(data.facts["classes"])
    if role == "dual":
        return ReviewGenerator("x", words, classes=classes, **settings)
    return ReviewClassifier(words, classes, **settings)
