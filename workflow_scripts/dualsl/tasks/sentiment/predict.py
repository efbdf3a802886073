"""A text's label, or a new text for a label."""

from functools import lru_cache

from dualsl.data.dataset import Dataset, Split
from dualsl.data.documents.tokens import tokeniser_for
from dualsl.data.readers.lines import one_line
from dualsl.data.text.vocabulary import Vocabulary
from dualsl.models.classifier import Classifier, classes_of, labels_of, predicted_names
from dualsl.models.text.language_model import LanguageModel
from dualsl.tasks.sentiment.evaluate import write_reviews


@lru_cache(2)
def vocabulary_of(data: Dataset) -> Vocabulary:
    return Vocabulary.load(data.folder, "x")


def encode(data: Dataset, side: str, text: str) -> list[int] | int:
    if side == "y":
        return classes_of(data).number(str(text))
    return vocabulary_of(data).encode(tokeniser_for(data.facts)(one_line(text)))


def predict(
    model: Classifier | LanguageModel,
    split: Split,
    inputs: list[str],
    data: Dataset,
    settings: dict,
    seed: int,
) -> list[str]:
    if isinstance(model, Classifier):
        return predicted_names(model.classify(split), data)
    labels = labels_of(split).to(data.device)
    reviews = write_reviews(model, labels, settings["length"], settings["temperature"], seed)
    return [" ".join(vocabulary_of(data).decode(review)) for review in reviews.tolist()]
