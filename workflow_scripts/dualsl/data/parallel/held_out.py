"""The validation and test sets of parallel text, which are small enough to hold in memory."""

import numpy as np

from dualsl.data import prepared
from dualsl.data.groups import BLANK, digest_text, number_examples
from dualsl.data.parallel.pairs import PairReader, Row
from dualsl.data.prepared import SIDES
from dualsl.data.text.language import MAX_TOKENS, Language
from dualsl.errors import UserError
from dualsl.files import write_lines

Tokens = list[list[list[str]]]  # of each side's sentences


def split_held_out(
    reader: PairReader, split: str, languages: list[Language]
) -> tuple[list[Row], Tokens]:
    """Its rows and their tokens. A given set is never filtered, so a line too long is refused."""
    rows: list[Row] = []
    tokens: Tokens = [[], []]
    refusal = None
    for line, row in enumerate(reader.rows(split), 1):
        pair = [
            language.split(references[0])
            for language, references in zip(languages, row, strict=True)
        ]
        if (longest := max(map(len, pair))) <= MAX_TOKENS:
            rows.append(row)
            tokens[0].append(pair[0])
            tokens[1].append(pair[1])
            continue
        side = SIDES[len(pair[0]) < longest]
        place = (
            f"{name}, line {line}"
            if (name := reader.name(split, side))
            else reader.name("train", side)
        )
        refusal = UserError(
            f"{place}: {longest:,} tokens, over the limit of {MAX_TOKENS:,}."
            " Put one sentence on each line."
        )
        if split in reader.parts:
            raise refusal
    if refusal and not rows:
        raise refusal
    return rows, tokens


def write_held_out(
    language: Language, split: str, references: list[list[str]], tokens: list[list[str]]
) -> None:
    folder, side = language.folder, language.side
    prepared.write_sequences(folder, split, side, list(map(language.vocabulary.encode, tokens)))
    for reference, lines in enumerate(zip(*references, strict=True), 1):
        stem = f"{split}.{side}" + (f".{reference}" if reference > 1 else "")
        write_lines(folder / f"{stem}.txt", lines)
        if not language.verbatim:  # to score predictions with other tools
            write_lines(folder / f"{stem}.tok.txt", map(language.tokenise_for_bleu, lines))


def digest_rows(rows: list[Row]) -> np.ndarray:
    """[rows, sides, references]"""
    most = max(len(references) for row in rows for references in row)
    padded = [
        [[*map(digest_text, references), *[BLANK] * (most - len(references))] for references in row]
        for row in rows
    ]
    return np.array(padded, np.uint64)


def count_examples(rows: list[Row], ignore_case: bool) -> dict[str, int]:
    """With each side as the source."""
    return {
        side: len(set(number_examples([row[column][0] for row in rows], ignore_case)))
        for column, side in enumerate(SIDES)
    }
