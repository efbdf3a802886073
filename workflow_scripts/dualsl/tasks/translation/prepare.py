"""From parallel text to tokens, vocabularies and dictionaries, without holding it in memory."""

import heapq
import logging
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from dualsl import prepared
from dualsl.errors import UserError
from dualsl.files import write_lines
from dualsl.prepared import SIDES
from dualsl.tasks.translation import dictionary
from dualsl.tasks.translation.corpus import Corpus, Pair, Row, lot_of
from dualsl.tasks.translation.language import MAX_TOKENS, Language
from dualsl.tasks.translation.numbering import Draft, blocks, number
from dualsl.text.subwords import Subwords
from dualsl.text.vocabulary import END, UNK, Vocabulary

log = logging.getLogger(__name__)

SUBWORD_SAMPLE = 300_000  # pairs from which subwords are learnt
BALANCED = 1.5  # the ratio of lengths up to which a pair is preferred, where there are too many


def prepare(settings: dict, files: dict[str, Path], label: str, folder: Path) -> None:
    corpus = Corpus(settings, files)
    corpus.hold_out()
    facts = {key: settings[key] for key in ("units", "lowercase", "ignore_case")}
    facts["languages"] = dict(zip(SIDES, settings["languages"], strict=True))
    if settings["units"] == "subwords" and not (folder / "vocabulary.x.model").exists():
        learn_subwords(corpus, settings, folder)
    languages = [Language(folder, side, facts) for side in SIDES]
    held_out = {name: corpus.rows(name) for name in corpus.held_out}
    tokens = {
        name: split_held_out(corpus, name, rows, languages) for name, rows in held_out.items()
    }

    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        drafts = [Draft(Path(scratch, side)) for side in SIDES]
        seen: tuple[set[str], set[str]] = set(), set()
        total = fill(drafts, corpus, noting(corpus.training(), corpus, seen), folder, facts)
        rows, dropped = choose_rows([draft.lengths[:total] for draft in drafts], settings)
        dropped["held_out"] = corpus.shared_with_held_out
        if not len(rows):
            raise UserError(
                f"{corpus.name('train', 'x')}: 0 training pairs; {dropped['blank']:,} have a blank"
                f" side and {dropped['too_long']:,} are over max_length ({settings['max_length']}"
                " tokens). Check the files, or raise data.max_length."
            )
        counts = [draft.counts(rows) for draft in drafts]
        facts |= {"unpaired": {}, "lengths": {}}
        for language, draft, own in zip(languages, drafts, counts, strict=True):
            extra = draft.lengths[total:]
            unpaired = total + np.flatnonzero((extra > 0) & (extra <= settings["max_length"]))
            write_training(language, draft, own, np.concatenate([rows, unpaired]), settings)
            facts["unpaired"][language.side] = len(unpaired)
            facts["lengths"][language.side] = prepared.describe_lengths(draft.lengths[rows])
        if settings["units"] == "words":
            for side, step in zip(SIDES, (1, -1), strict=True):
                source, target = drafts[::step]
                entries = dictionary.learn(source, target, rows, tuple(counts[::step]))  # type: ignore[arg-type]
                write_lines(folder / f"dictionary.{side}.tsv", map("\t".join, entries))

    for name, own_rows in held_out.items():
        for column, language in enumerate(languages):
            write_held_out(language, name, [row[column] for row in own_rows], tokens[name][column])
    facts["references"] = {
        name: dict(zip(SIDES, map(len, own[0]), strict=True)) for name, own in held_out.items()
    }
    if not corpus.tokenised:  # or its text could not be compared
        facts["overlap"] = {
            name: sum(bool(seen[0] & set(x) or seen[1] & set(y)) for x, y in own)
            for name, own in held_out.items()
        }
    label += training_note(corpus, len(rows), dropped)
    sizes = {"train": len(rows)} | {name: len(own) for name, own in held_out.items()}
    prepared.write_description(folder, label, sizes, dropped=dropped, **facts)


def training_note(corpus: Corpus, kept: int, dropped: dict[str, int]) -> str:
    """Which training pairs were used is known only once the downloads are in."""
    if corpus.tokenised:
        return ", Schwenk's selection"
    return f", a seeded choice of {kept:,} training pairs" if dropped["surplus"] else ""


def learn_subwords(corpus: Corpus, settings: dict, folder: Path) -> None:
    sample = heapq.nsmallest(SUBWORD_SAMPLE, filter(all, corpus.training()), key=lot_of)
    if not sample:
        raise UserError(f"{corpus.name('train', 'x')}: no training pair has text on both sides.")
    for side, lines in zip(SIDES, zip(*sample, strict=True), strict=True):
        text = map(str.lower, lines) if settings["lowercase"] else lines
        Subwords.learn(text, settings["vocabulary"]).save(folder, side)


def noting(
    pairs: Iterable[Pair], corpus: Corpus, seen: tuple[set[str], set[str]]
) -> Iterator[Pair]:
    """Passes the pairs on, and adds to `seen` each side's sentences that a held-out set has too."""
    for x, y in pairs:
        if x in corpus.known[0]:
            seen[0].add(x)
        if y in corpus.known[1]:
            seen[1].add(y)
        yield x, y


def fill(
    drafts: list[Draft], corpus: Corpus, pairs: Iterable[Pair], folder: Path, facts: dict
) -> int:
    """Each draft gets its side of the pairs, then its unpaired text. Returns how many pairs."""
    total, workers = 0, corpus.settings["threads"]
    for chunk in number(pairs, (folder, facts, corpus.tokenised, "xy"), workers):
        for draft, own in zip(drafts, chunk, strict=True):
            draft.add(own)
        total += len(own.lengths)
        if total % 1_000_000 == 0:
            log.info("read %s pairs", f"{total:,}")
    for side, draft in zip(SIDES, drafts, strict=True):
        for (own,) in number(zip(corpus.unpaired(side)), (folder, facts, False, side), workers):
            draft.add(own)
        draft.close()
    return total


def choose_rows(lengths: list[np.ndarray], settings: dict) -> tuple[np.ndarray, dict[str, int]]:
    """The pairs to train on, shuffled, and how many were dropped for each reason."""
    shorter, longer = np.minimum(*lengths), np.maximum(*lengths)
    fit = np.flatnonzero((shorter > 0) & (longer <= settings["max_length"]))
    rows = fit[prepared.hold_out(len(fit), valid=0)["train"]]
    if settings["max_pairs"] and len(rows) > settings["max_pairs"]:
        unbalanced = longer[rows] > BALANCED * shorter[rows]
        rows = rows[np.sort(np.argsort(unbalanced, kind="stable")[: settings["max_pairs"]])]
    blank = int((shorter == 0).sum())
    too_long = len(shorter) - blank - len(fit)
    return rows, {"blank": blank, "too_long": too_long, "surplus": len(fit) - len(rows)}


def write_training(
    language: Language, draft: Draft, counts: np.ndarray, rows: np.ndarray, settings: dict
) -> None:
    """Saves the vocabulary, and the sentences in its numbers."""
    used = np.flatnonzero(counts)
    found = {
        draft.tokens[token]: count
        for token, count in zip(used.tolist(), counts[used].tolist(), strict=True)
    }
    if isinstance(language.units, Subwords):
        found = dict.fromkeys(language.units.pieces(), 0) | found
    vocabulary = Vocabulary.establish(language.folder, language.side, found, settings["vocabulary"])
    final = np.array([vocabulary.numbers.get(token, UNK) for token in draft.tokens], np.int32)

    def encoded(block: np.ndarray) -> np.ndarray:
        return np.insert(final[draft.gather(block)[0]], np.cumsum(draft.lengths[block]), END)

    lengths = draft.lengths[rows] + 1
    prepared.write_blocks(
        language.folder, "train", language.side, lengths, map(encoded, blocks(rows))
    )


def split_held_out(
    corpus: Corpus, split: str, rows: list[Row], languages: list[Language]
) -> list[list[list[str]]]:
    """Each side's tokens. These sets are never filtered, so what cannot be decoded is refused."""
    sides = [[own.split(row[column][0]) for row in rows] for column, own in enumerate(languages)]
    for side, sentences in zip(SIDES, sides, strict=True):
        for line, sentence in enumerate(sentences, 1):
            if len(sentence) > MAX_TOKENS:
                raise UserError(
                    f"{corpus.name(split, side)}, line {line}: {len(sentence):,} tokens, over the"
                    f" limit of {MAX_TOKENS:,}. Put one sentence on each line."
                )
    return sides


def write_held_out(
    language: Language, split: str, references: list[list[str]], tokens: list[list[str]]
) -> None:
    folder, side = language.folder, language.side
    prepared.write_sequences(folder, split, side, list(map(language.vocabulary.encode, tokens)))
    for reference, lines in enumerate(zip(*references, strict=True), 1):
        stem = f"{split}.{side}" + (f".{reference}" if reference > 1 else "")
        write_lines(folder / f"{stem}.txt", lines)
        cased = map(str.lower, lines) if language.lowercase else lines
        write_lines(
            folder / f"{stem}.tok.txt", (" ".join(language.words.split(line)) for line in cased)
        )
