"""What suits two texts of any kind: their units, their length limit and their metrics."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import mean
from typing import Any

import numpy as np

from dualsl.cli.sizing import USUAL_LENGTH, subword_settings
from dualsl.data.parallel.pairs import Pair, sample_pairs
from dualsl.data.text.language import MAX_TOKENS
from dualsl.data.text.verbatim import Characters, VerbatimWords, is_word
from dualsl.metrics.matching import items_of

SAMPLE = 20_000  # pairs
SHORT = 24  # characters, up to which a side may be one word, a date or a formula
FEW_SYMBOLS = 120  # distinct words, such as the sounds of a language
# The share of a side's words that may be too rare to learn and absent from the source.
MOST_UNWRITABLE = 0.03
PROSE = ["sacrebleu", "chrf"], "it looks like prose. Case is ignored (data.ignore_case)"


def settings_for(
    pairs: Iterable[Pair], names: list[str], min_count: int, asked: dict[str, list[str]] | None
) -> tuple[dict[str, Any], list[str]]:
    """Changes to the experiment, and the reasons for them."""
    sample = sample_pairs(pairs, SAMPLE)
    if not sample:  # preparing the data says what is wrong
        return {}, []
    sides = list(zip(*sample, strict=True))
    words = [list(map(VerbatimWords().split, lines)) for lines in sides]
    counts = Counter(token for side in words for tokens in side for token in tokens)
    choices = [
        units_for(sides[side], words[side], words[1 - side], counts, min_count) for side in (0, 1)
    ]
    if {units for units, _ in choices} == {"words", "subwords"}:
        shared = "subwords", "both sides then share their pieces"
        choices = [choice if choice[0] == "subwords" else shared for choice in choices]
    units = [units for units, _ in choices]

    data: dict[str, Any] = {"units": units if units[0] != units[1] else units[0]}
    if "characters" in units or min(map(count_distinct, words)) <= FEW_SYMBOLS:
        data["min_count"] = 1  # even the rarest of a few symbols is worth learning
    data |= subword_settings(sample) if "subwords" in units else {}
    for kind, lines, tokens in zip(units, sides, words, strict=True):
        if kind != "subwords":
            split = tokens if kind == "words" else map(Characters().split, lines)
            longest = 50 * math.ceil(np.quantile(list(map(len, split)), 0.995) / 50)
            data["max_length"] = min(max(longest, data.get("max_length", USUAL_LENGTH)), MAX_TOKENS)

    judged = [metrics_for(*side) for side in zip(sides, words, units, strict=True)]
    if asked:
        judged = [(asked[role], "you asked for it") for role in ("dual", "primal")]
    data["ignore_case"] = [name for name, side in zip(names, judged, strict=True) if side == PROSE]
    reasons = [
        f"{name}: read as {kind}, since {why_units}. Judged by {metrics[0]}, since {why_metric}."
        for name, (kind, why_units), (metrics, why_metric) in zip(
            names, choices, judged, strict=True
        )
    ]
    return {"data": data, "metrics": {"primal": judged[1][0], "dual": judged[0][0]}}, reasons


def count_distinct(words: list[list[str]]) -> int:
    return len({token for tokens in words for token in tokens})


def units_for(
    lines: Sequence[str],
    words: list[list[str]],
    sources: list[list[str]],
    counts: Counter[str],
    min_count: int,
) -> tuple[str, str]:
    if (distinct := count_distinct(words)) <= FEW_SYMBOLS:
        return "words", f"it has only {distinct} different ones"
    unwritable = sum(
        counts[token] < min_count and token not in source
        for tokens, source in zip(words, map(set, sources), strict=True)
        for token in tokens
    )
    few_words = mean(sum(map(is_word, tokens)) for tokens in words) <= 3
    if mean(map(len, lines)) <= SHORT and few_words:
        return "characters", "it is very short"
    if unwritable <= MOST_UNWRITABLE * sum(map(len, words)):
        return "words", "nearly all are common or can be copied from the other side"
    return "subwords", "many of its words are rare"


def metrics_for(lines: Sequence[str], words: list[list[str]], units: str) -> tuple[list[str], str]:
    items = [item for line in set(lines) for item in items_of(line)]
    tokens = [token for line in words for token in line]
    if len(items) >= 2 * len(set(lines)) and 3 * len(set(items)) < len(items):
        return ["item_f1", "exact_match"], "it is a list of items that recur"
    if units == "characters":
        return ["exact_match", "cer"], "it is too short for BLEU"
    if mean(map(len, words)) < 5 or count_distinct(words) <= FEW_SYMBOLS:
        return ["exact_match", "wer"], "it is a few words or symbols"
    marks = [token for token in tokens if token.isascii() and not is_word(token)]
    if len(marks) > 0.35 * len(tokens):
        return ["exact_match", "sacrebleu"], "it looks like code"
    return PROSE
