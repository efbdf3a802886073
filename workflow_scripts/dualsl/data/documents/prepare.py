"""From reviews to tokens, labels and a vocabulary."""

from collections import Counter
from collections.abc import Iterable
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from dualsl.data import labelled, prepared
from dualsl.data.corpus import Preparation
from dualsl.data.documents import imdb, own_files
from dualsl.data.documents.corpus import LabelledText
from dualsl.data.documents.cutting import cutter_for
from dualsl.data.documents.generated import generate
from dualsl.data.documents.tokens import tokeniser_for
from dualsl.data.groups import digest_text, split_size
from dualsl.data.labelled import Examples
from dualsl.data.readers.column_choice import are_numbers
from dualsl.data.readers.lines import MAX_DOCUMENT_BYTES, stream_lines
from dualsl.data.spool import Spool, spooling
from dualsl.data.text.casing import is_turkic
from dualsl.data.text.format1 import TOKENISER
from dualsl.data.text.vocabulary import Vocabulary
from dualsl.errors import UserError
from dualsl.files import write_lines

FEWEST_KNOWN_WORDS = 6  # by which a text can be told for a copy of another


def prepare(corpus: LabelledText, job: Preparation) -> None:
    with spooling(job.folder) as spool:
        read = read_own_files if corpus.corpus == "files" else read_corpus
        write(corpus, job, spool, *read(corpus, job, spool))


def write(
    corpus: LabelledText, job: Preparation, spool: Spool, splits: dict[str, Examples], facts: dict
) -> None:
    files, folder, texts = job.files, job.folder, splits["train"].texts
    splits["train"], rest = labelled.sample(splits["train"], corpus.train_size, facts)
    unpaired: list[Iterable[str]] = []
    if corpus.rest == "unpaired":
        unpaired.append(spool.text(texts[row]) for row in rest)
    if "unpaired" in files:
        lines = stream_lines(files["unpaired"], MAX_DOCUMENT_BYTES)
        unpaired.append(map(cutter_for(folder, facts), lines))
    words = {name: list(examples.items) for name, examples in splits.items()}
    facts["lengths"] = {"x": prepared.describe_lengths(spool.count_words(words["train"]))}
    common = frequent(words["train"], corpus, spool)
    vocabulary = Vocabulary.establish(folder, "x", common, corpus.vocabulary)
    if unpaired:
        held_out = {
            digest for name in prepared.SPLITS[1:] for digest in splits[name].digests.tolist()
        }
        tokenise = tokeniser_for(facts)
        with (folder / "unpaired.x.txt").open("w", encoding="utf-8", newline="\n") as file:
            for text in chain(*unpaired):
                if (tokens := tokenise(text)) and digest_text("".join(tokens)) not in held_out:
                    words["train"].append(spool.add_words(tokens))
                    file.write(f"{text}\n")
    facts["unpaired"] = {"x": len(words["train"]) - len(splits["train"].items)}

    for name, examples in splits.items():
        lengths = spool.count_words(words[name]) + 1  # with the end mark
        encoded = (np.array(vocabulary.encode(spool.words(number))) for number in words[name])
        prepared.write_blocks(folder, name, "x", lengths, encoded)
        prepared.write_array(folder, name, "y", examples.labels)
        write_lines(folder / f"{name}.x.txt", map(spool.text, examples.texts))
    facts |= labelled.record_overlap(job, splits)
    facts["preview"] = [
        [
            " ".join(vocabulary.decode(vocabulary.encode(spool.words(words["train"][row])))),
            facts["classes"][splits["train"].labels[row]],
        ]
        for row in labelled.preview_rows(splits["train"].labels)
    ]
    counts = {name: len(examples.labels) for name, examples in splits.items()}
    prepared.write_description(folder, job.label, counts, **facts)


def read_corpus(
    corpus: LabelledText, job: Preparation, spool: Spool
) -> tuple[dict[str, Examples], dict]:
    if corpus.corpus == "generated":
        draws = prepared.draws(corpus.generated.model_dump())
        splits = {name: generate(count, random) for name, (count, random) in draws.items()}
    else:
        reviews = imdb.read_reviews(job.files["imdb"])
        parts = prepared.hold_out(len(reviews["train"]), corpus.held_out)
        splits = {name: [reviews["train"][row] for row in rows] for name, rows in parts.items()}
        splits["test"] = reviews["test"]
    facts = prepared.uniform_classes(imdb.CLASSES) | tokeniser_facts(corpus, job, [])
    examples = {}
    for name, rows in splits.items():
        labels = np.array([y for _, y in rows], np.int64)
        examples[name] = tokenised((spool.add(x) for x, _ in rows), labels, job, facts, spool)
    return examples, facts


def read_own_files(
    corpus: LabelledText, job: Preparation, spool: Spool
) -> tuple[dict[str, Examples], dict]:
    files = job.files
    given, facts = own_files.read_splits(files, corpus.columns, spool)
    classes = labelled.Classes.found_in((y for _, y in given["train"]), job)
    train = [number for number, _ in given["train"]]
    if are_numbers(map(spool.text, train)):
        raise UserError(
            f"{files['train']}: the texts are all numbers, such as {spool.text(train[0])[:20]}."
            " Name the right columns with --columns TEXT LABEL."
        )
    facts |= tokeniser_facts(corpus, job, map(spool.text, train))
    examples = {}
    for name, rows in given.items():
        texts, labels = zip(*rows, strict=True)
        numbers = labelled.number_labels(labels, classes, files.get(name, files["train"]))
        examples[name] = tokenised(texts, numbers, job, facts, spool)
    likeness = partial(digests_without_rare_words, corpus=corpus, spool=spool)
    splits, arranged = labelled.arrange(
        examples, classes, corpus.held_out, files["train"], likeness
    )
    arranged["dropped"]["blank"] = facts.pop("blank") + facts["unlabelled"].pop("train")
    return splits, facts | arranged


def digests_without_rare_words(
    examples: Examples, corpus: LabelledText, spool: Spool
) -> np.ndarray:
    """Reposts differ only in a link or a name, which the models see as UNK.

    Texts keep their own digests if few of their words are left, or if more of them are then alike
    than a split could hold: those are a template, not copies.
    """
    counts = frequent(examples.items, corpus, spool)
    known = set(Vocabulary.commonest(counts, corpus.vocabulary).numbers)
    digests, coarse = examples.digests.tolist(), dict[int, int]()
    for digest, words in zip(digests, map(spool.words, examples.items), strict=True):
        if len(kept := list(filter(known.__contains__, words))) >= FEWEST_KNOWN_WORDS:
            coarse.setdefault(digest, digest_text("".join(kept)))
    sizes = Counter(map(coarse.get, digests))
    room = split_size(len(digests), corpus.held_out)
    usable = {digest: likeness for digest, likeness in coarse.items() if sizes[likeness] <= room}
    return np.array([usable.get(digest, digest) for digest in digests], np.uint64)


def frequent(numbers: Iterable[int], corpus: LabelledText, spool: Spool) -> dict[str, int]:
    counts = Counter(chain.from_iterable(map(spool.words, numbers)))
    return {word: count for word, count in counts.items() if count >= corpus.min_count}


def tokeniser_facts(corpus: LabelledText, job: Preparation, texts: Iterable[str]) -> dict[str, Any]:
    """A model to start from keeps its own."""
    start = job.start_facts
    return {
        "max_length": corpus.max_length,
        "tokeniser": start.get("tokeniser", 1) if start else TOKENISER,
        "turkic": start.get("turkic", False) if start else is_turkic(texts),
    }


def tokenised(
    raw: Iterable[int], labels: np.ndarray, job: Preparation, facts: dict, spool: Spool
) -> Examples:
    cut, tokenise = cutter_for(job.folder, facts), tokeniser_for(facts)
    items, digests, texts = [], [], []
    for number in raw:
        words = tokenise(text := cut(whole := spool.text(number)))
        items.append(spool.add_words(words))
        digests.append(digest_text("".join(words)))
        texts.append(number if text == whole else spool.add(text))
    return Examples(items, labels, np.array(digests, np.uint64), texts)
