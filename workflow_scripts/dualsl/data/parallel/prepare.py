"""From parallel text to tokens, vocabularies and dictionaries, without holding it in memory."""

import logging
import tempfile
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice
from pathlib import Path

import numpy as np

from dualsl.data import overlap, prepared
from dualsl.data.corpus import Preparation
from dualsl.data.parallel import copying, dictionary
from dualsl.data.parallel.any_texts import AnyTexts
from dualsl.data.parallel.corpus import ParallelText
from dualsl.data.parallel.held_out import (
    count_examples,
    digest_rows,
    split_held_out,
    write_held_out,
)
from dualsl.data.parallel.numbering import Draft, blocks, number
from dualsl.data.parallel.pairs import Pair, PairReader, sample_pairs
from dualsl.data.prepared import SIDES
from dualsl.data.text.format1 import TOKENISER
from dualsl.data.text.language import Language
from dualsl.data.text.spacing import Spacing, spacing_file
from dualsl.data.text.subwords import Subwords
from dualsl.data.text.vocabulary import END, Vocabulary
from dualsl.errors import UserError
from dualsl.files import write_lines

log = logging.getLogger(__name__)

SUBWORD_SAMPLE = 300_000  # pairs from which subwords are learnt
SPACING_SAMPLE = 10_000  # the first pairs, from which the spacing of words is learnt
BALANCED = 1.5  # the ratio of lengths up to which a pair of WMT's crawled text is preferred


def prepare(corpus: ParallelText, job: Preparation) -> None:
    reader, folder = PairReader(corpus, job.files), job.folder
    if corpus.corpus == "files" and not corpus.verbatim:
        reader.refuse_numbers()
    reader.hold_out()
    unsampled = reader.sample()
    facts = corpus.model_dump(mode="json", include={"units", "lowercase", "ignore_case"})
    facts["verbatim"], facts["group_rows"] = corpus.verbatim, corpus.group_rows
    if corpus.group_rows is None and (corpus.verbatim or corpus.corpus == "files"):
        facts["group_rows"] = True
    facts["languages"] = dict(zip(SIDES, corpus.languages, strict=True))
    start = job.start_facts
    facts["tokeniser"] = start.get("tokeniser", 1) if start else TOKENISER
    languages = [Language(folder, side, facts) for side in SIDES]
    pairs = learn_units(reader, languages)
    held_out = {name: split_held_out(reader, name, languages) for name in reader.held_out}
    digests = {name: digest_rows(rows) for name, (rows, _) in held_out.items()}

    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        drafts = [Draft(Path(scratch, side)) for side in SIDES]
        total = fill(drafts, reader, pairs, facts, job)
        rows, dropped = choose_rows([draft.lengths[:total] for draft in drafts], reader)
        dropped |= {"unsampled": unsampled} if unsampled else {}
        counts = [draft.counts(rows) for draft in drafts]
        known = np.concatenate([split_digests.ravel() for split_digests in digests.values()])
        facts |= {"unpaired": {}, "lengths": {}}
        choose_vocabularies(corpus, languages, drafts, rows, counts)
        for language, draft in zip(languages, drafts, strict=True):
            extra = draft.lengths[total:]
            usable = (extra > 0) & (extra <= corpus.max_length)
            unpaired = total + np.flatnonzero(usable & ~np.isin(draft.digests[total:], known))
            write_training(language, draft, np.concatenate([rows, unpaired]))
            draft.write_text(folder / f"train.{language.side}.txt", rows)
            draft.write_text(folder / f"unpaired.{language.side}.txt", unpaired)
            facts["unpaired"][language.side] = len(unpaired)
            facts["lengths"][language.side] = prepared.describe_lengths(draft.lengths[rows])
        if corpus.verbatim:
            facts["longest"] = {side: facts["lengths"][side]["longest"] for side in SIDES}
        elif corpus.units == "words":
            write_dictionaries(job, drafts, rows, counts)
        facts["preview"] = [preview(drafts, languages, row) for row in rows[:3]]
        trained_on = np.concatenate([draft.digests[rows] for draft in drafts])

    for name, (own_rows, tokens) in held_out.items():
        for column, language in enumerate(languages):
            write_held_out(language, name, [row[column] for row in own_rows], tokens[column])
    facts["references"] = {
        name: dict(zip(SIDES, map(len, held[0]), strict=True))
        for name, (held, _) in held_out.items()
    }
    if facts["group_rows"]:
        facts["examples"] = {
            name: count_examples(held, corpus.lowercase) for name, (held, _) in held_out.items()
        }
    facts |= overlap.record(folder, trained_on, digests, job.starts)
    facts["columns"] = reader.columns
    label = job.label + training_note(reader, len(rows), dropped)
    sizes = {"train": len(rows)} | {name: len(held) for name, (held, _) in held_out.items()}
    prepared.write_description(folder, label, sizes, dropped=dropped, **facts)


def write_dictionaries(
    job: Preparation, drafts: list[Draft], rows: np.ndarray, counts: list[np.ndarray]
) -> None:
    def write(source: int, target: int) -> None:
        both = counts[source], counts[target]
        entries = dictionary.learn(drafts[source], drafts[target], rows, both)
        write_lines(job.folder / f"dictionary.{SIDES[source]}.tsv", map("\t".join, entries))

    with ThreadPoolExecutor(job.threads) as pool:
        list(pool.map(write, (0, 1), (1, 0)))


def training_note(reader: PairReader, kept: int, dropped: dict[str, int]) -> str:
    """Which training pairs were used is known only once the downloads are in."""
    if reader.tokenised:
        return ", Schwenk's selection"
    return f", a seeded choice of {kept:,} training pairs" if dropped["surplus"] else ""


def learn_units(reader: PairReader, languages: list[Language]) -> Iterable[Pair]:
    """Subwords or the spacing of words, unless a `start` has its own. Gives the training pairs."""
    pairs, folder = reader.training(), languages[0].folder
    if with_subwords := [language for language in languages if language.has_subwords]:
        if not (folder / f"vocabulary.{with_subwords[0].side}.model").exists():
            learn_subwords(reader, with_subwords)
    elif not (reader.corpus.verbatim or reader.tokenised):
        first = list(islice(pairs, SPACING_SAMPLE))
        for column, language in enumerate(languages):
            if not spacing_file(folder, language.side).exists():
                lines = (language.cased(pair[column]) for pair in first)
                Spacing.learn(language.spacing.words, lines).save(folder, language.side)
        return chain(first, pairs)
    return pairs


def learn_subwords(reader: PairReader, languages: list[Language]) -> None:
    """Each language has its own. Other texts share them, so that pieces can be copied."""
    if not (sample := sample_pairs(reader.training(), SUBWORD_SAMPLE)):
        raise UserError(f"{reader.name('train', 'x')}: no training pair has text on both sides.")
    for sharing in [languages] if reader.corpus.verbatim else [[one] for one in languages]:
        lines = [
            language.cased(pair[SIDES.index(language.side)])
            for language in sharing
            for pair in sample
        ]
        subwords = Subwords.learn(lines, reader.corpus.vocabulary)
        for language in sharing:
            subwords.save(language.folder, language.side)


def preview(drafts: list[Draft], languages: list[Language], row: int) -> list[str]:
    sides = []
    for draft, language in zip(drafts, languages, strict=True):
        tokens = [draft.tokens[token] for token in draft.gather(np.array([row]))[0]]
        known = language.vocabulary.decode(language.vocabulary.encode(tokens))
        sides.append(("·" if language.verbatim else " ").join(known))  # its tokens may hold spaces
    return sides


def fill(
    drafts: list[Draft], reader: PairReader, pairs: Iterable[Pair], facts: dict, job: Preparation
) -> int:
    """Each draft gets its side of the pairs, then its unpaired text. Returns how many pairs."""
    total, folder, workers = 0, job.folder, job.threads
    for chunk in number(pairs, (folder, facts, reader.tokenised, "xy"), workers):
        for draft, numbered in zip(drafts, chunk, strict=True):
            draft.add(numbered)
        total += len(numbered.lengths)
        if total % 1_000_000 == 0:
            log.info("read %s pairs", f"{total:,}")
    for side, draft in zip(SIDES, drafts, strict=True):
        for (numbered,) in number(
            zip(reader.unpaired(side)), (folder, facts, False, side), workers
        ):
            draft.add(numbered)
        draft.close()
    return total


def choose_rows(lengths: list[np.ndarray], reader: PairReader) -> tuple[np.ndarray, dict[str, int]]:
    """The pairs to train on, shuffled, and how many were dropped for each reason."""
    max_length, max_pairs = reader.corpus.max_length, reader.corpus.max_pairs
    shorter, longer = np.minimum(*lengths), np.maximum(*lengths)
    fit = np.flatnonzero((shorter > 0) & (longer <= max_length))
    blank = int((shorter == 0).sum())
    too_long = len(shorter) - blank - len(fit)
    if not len(fit):
        raise UserError(
            f"{reader.name('train', 'x')}: 0 training pairs; {blank:,} have a blank side and"
            f" {too_long:,} are over max_length ({max_length} tokens). Check the files, or raise"
            " data.max_length."
        )
    rows = fit[prepared.hold_out(len(fit), valid=0)["train"]]
    if max_pairs and reader.corpus.corpus == "wmt" and not reader.tokenised:
        unbalanced = longer[rows] > BALANCED * shorter[rows]
        rows = rows[np.sort(np.argsort(unbalanced, kind="stable")[:max_pairs])]
    rows = rows[:max_pairs]
    dropped = {"blank": blank, "too_long": too_long, "surplus": len(fit) - len(rows)}
    return rows, dropped | {"held_out": len(reader.drawn)}


def choose_vocabularies(
    corpus: ParallelText,
    languages: list[Language],
    drafts: list[Draft],
    rows: np.ndarray,
    counts: list[np.ndarray],
) -> None:
    found = [
        {token: count for token, count in zip(draft.tokens, side.tolist(), strict=True) if count}
        for draft, side in zip(drafts, counts, strict=True)
    ]
    units, placeholders = {language.kind_of_units for language in languages}, 0
    if isinstance(corpus, AnyTexts) and units in ({"words"}, {"characters"}):
        found, placeholders = copying.common_tokens(found, corpus.min_count), copying.PLACEHOLDERS
        copying.hide_shared_words(drafts, rows, corpus.copy_practice)
    for language, tokens in zip(languages, found, strict=True):
        if isinstance(language.units, Subwords):
            tokens = dict.fromkeys(language.units.pieces(), 0) | tokens
        Vocabulary.establish(
            language.folder, language.side, tokens, corpus.vocabulary, placeholders
        )


def write_training(language: Language, draft: Draft, rows: np.ndarray) -> None:
    """The sentences, in the vocabulary's numbers."""
    known = np.array(language.vocabulary.encode(draft.tokens), np.int32)
    unknown = np.fromiter(map(language.vocabulary.unknown, draft.tokens), np.int32)

    def encoded(block: np.ndarray) -> np.ndarray:
        tokens, owners, places = draft.gather(block)
        numbers = known[tokens]
        if draft.hidden is not None:
            hidden = draft.hidden[draft.starts[block][owners] + places]
            numbers[hidden] = unknown[tokens[hidden]]
        return np.insert(numbers, np.cumsum(draft.lengths[block]), END)

    lengths = draft.lengths[rows] + 1
    prepared.write_blocks(
        language.folder, "train", language.side, lengths, map(encoded, blocks(rows))
    )
