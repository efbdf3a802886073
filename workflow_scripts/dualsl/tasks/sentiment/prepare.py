"""From reviews to tokens, labels and a vocabulary."""

from collections import Counter
from itertools import chain
from pathlib import Path

import numpy as np

from dualsl import prepared
from dualsl.readers.lines import MAX_DOCUMENT_BYTES, stream_lines
from dualsl.tasks.sentiment import imdb, own_files
from dualsl.tasks.sentiment.generated import generate
from dualsl.tasks.sentiment.tokens import tokenise
from dualsl.text.vocabulary import Vocabulary


def prepare(settings: dict, files: dict[str, Path], label: str, folder: Path) -> None:
    facts = prepared.uniform_classes(imdb.CLASSES)
    if settings["corpus"] == "generated":
        splits = {
            name: generate(count, random)
            for name, (count, random) in prepared.draws(settings["generated"]).items()
        }
    elif settings["corpus"] == "files":
        splits, facts = own_files.read_splits(settings, files)
    else:
        reviews = imdb.read_reviews(files["imdb"])
        parts = prepared.hold_out(len(reviews["train"]), settings["held_out"])
        splits = {name: [reviews["train"][row] for row in rows] for name, rows in parts.items()}
        splits["test"] = reviews["test"]

    limit = facts["max_length"] = settings["max_length"]
    words = {name: [tokenise(text, limit) for text, _ in own] for name, own in splits.items()}
    facts["lengths"] = {"x": prepared.describe_lengths(list(map(len, words["train"])))}
    found = Counter(chain.from_iterable(words["train"]))
    common = {word: count for word, count in found.items() if count >= settings["min_count"]}
    vocabulary = Vocabulary.establish(folder, "x", common, settings["vocabulary"])
    if "unpaired" in files:
        held_out = {text for name in prepared.SPLITS[1:] for text, _ in splits[name]}
        lines = stream_lines(files["unpaired"], MAX_DOCUMENT_BYTES)
        words["train"] += [tokenise(line, limit) for line in lines if line and line not in held_out]
    facts["unpaired"] = {"x": len(words["train"]) - len(splits["train"])}

    for name, examples in splits.items():
        prepared.write_sequences(folder, name, "x", list(map(vocabulary.encode, words[name])))
        prepared.write_array(folder, name, "y", np.array([y for _, y in examples], np.int64))
    counts = {name: len(examples) for name, examples in splits.items()}
    prepared.write_description(folder, label, counts, **facts)
