"""From reviews to tokens, labels and a vocabulary."""

from pathlib import Path

import numpy as np

from dualsl import prepared
from dualsl.tasks.sentiment import imdb
from dualsl.tasks.sentiment.generated import generate
from dualsl.text.vocabulary import Vocabulary

VALIDATION_REVIEWS = 3750


def prepare(settings: dict, files: dict[str, Path], label: str, folder: Path) -> None:
    if settings["corpus"] == "generated":
        splits = {
            name: generate(count, random)
            for name, (count, random) in prepared.draws(settings["generated"]).items()
        }
    else:
        reviews = imdb.read_reviews(files["imdb"])
        parts = prepared.hold_out(len(reviews["train"]), VALIDATION_REVIEWS)
        splits = {name: [reviews["train"][row] for row in rows] for name, rows in parts.items()}
        splits["test"] = reviews["test"]

    def words(split: str) -> list[list[str]]:
        return [shorten(imdb.tokenise(text), settings["max_length"]) for text, _ in splits[split]]

    training = words("train")
    vocabulary = Vocabulary.learn(training, settings["vocabulary"])
    vocabulary.save(folder, "x")
    for name, examples in splits.items():
        rows = training if name == "train" else words(name)
        prepared.write_sequences(folder, name, "x", [vocabulary.encode(row) for row in rows])
        prepared.write_array(folder, name, "y", np.array([y for _, y in examples], np.int64))
    counts = {name: len(examples) for name, examples in splits.items()}
    prepared.write_description(folder, label, counts, **prepared.uniform_classes(imdb.CLASSES))


def shorten(words: list[str], limit: int | None) -> list[str]:
    """Keeps the opening and, mostly, the close, where reviews give their verdict."""
    if limit is None or len(words) <= limit:
        return words
    opening = limit // 4
    return words[:opening] + words[opening - limit :]
