"""From parallel text to tokens and vocabularies."""

import logging
from pathlib import Path

from sacremoses import MosesTokenizer

from dualsl import prepared
from dualsl.errors import UserError
from dualsl.files import write_lines
from dualsl.prepared import SPLITS
from dualsl.tasks.translation.generated import LanguagePair
from dualsl.text.lines import read_parallel
from dualsl.text.vocabulary import Vocabulary

log = logging.getLogger(__name__)

MAX_HELD_OUT_TOKENS = 1000

Pairs = list[tuple[str, str]]


def prepare(settings: dict, files: dict[str, Path], label: str, folder: Path) -> None:
    languages = dict(zip(prepared.SIDES, settings["languages"], strict=True))
    if settings["corpus"] == "generated":
        texts = generate("-".join(languages.values()), settings["generated"])
    else:
        texts = {name: read_parallel(files[f"{name}.x"], files[f"{name}.y"]) for name in SPLITS}

    tokenizers = [MosesTokenizer(language) for language in languages.values()]
    tokens = {
        name: [
            [
                moses.tokenize(line, escape=False)
                for moses, line in zip(tokenizers, pair, strict=True)
            ]
            for pair in pairs
        ]
        for name, pairs in texts.items()
    }
    for name in SPLITS[1:]:
        check_lengths(tokens[name], name, files)
    whole = [pair for pair in tokens["train"] if all(pair)]
    kept = [pair for pair in whole if max(map(len, pair)) <= settings["max_length"]]
    dropped = {"blank": len(tokens["train"]) - len(whole), "too_long": len(whole) - len(kept)}
    summary = (
        f"{len(kept):,} training pairs; dropped {dropped['blank']:,} with a blank side and"
        f" {dropped['too_long']:,} over max_length ({settings['max_length']} tokens)"
    )
    if not kept:
        raise UserError(f"{label}: {summary}. Check the files, or raise data.max_length.")
    log.info(summary)
    tokens["train"] = [kept[row] for row in prepared.hold_out(len(kept), valid=0)["train"]]

    for column, side in enumerate(prepared.SIDES):
        sentences = {name: [pair[column] for pair in pairs] for name, pairs in tokens.items()}
        vocabulary = Vocabulary.learn(sentences["train"], settings["vocabulary"])
        vocabulary.save(folder, side)
        for name, rows in sentences.items():
            prepared.write_sequences(folder, name, side, [vocabulary.encode(row) for row in rows])
        for name in SPLITS[1:]:
            write_lines(folder / f"{name}.{side}.txt", (pair[column] for pair in texts[name]))
            write_lines(folder / f"{name}.{side}.tok.txt", map(" ".join, sentences[name]))
    counts = {name: len(pairs) for name, pairs in tokens.items()}
    prepared.write_description(folder, label, counts, languages=languages, dropped=dropped)


def check_lengths(pairs: list[list[list[str]]], split: str, files: dict[str, Path]) -> None:
    """Held-out sets are never filtered, so what cannot be decoded is refused."""
    for number, pair in enumerate(pairs, 1):
        for side, sentence in zip(prepared.SIDES, pair, strict=True):
            if len(sentence) > MAX_HELD_OUT_TOKENS:
                raise UserError(
                    f"{files[f'{split}.{side}']}, line {number}: {len(sentence):,} tokens, over the"
                    f" limit of {MAX_HELD_OUT_TOKENS:,}. Put one sentence on each line."
                )


def generate(name: str, counts: dict[str, int]) -> dict[str, Pairs]:
    languages = LanguagePair(name)
    texts = {}
    for split, (count, random) in prepared.draws(counts).items():
        samples = (languages.sample(random) for _ in range(count))
        texts[split] = [(languages.spell("x", x), languages.spell("y", y)) for x, y in samples]
    return texts
