"""How nearly a text equals a reference: whole, or by its items, words or characters.

Where an example has several references, the one that suits its output best counts.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from dualsl.metrics.metric import References, ratio
from dualsl.metrics.ngrams import sacrebleu_statistics

if TYPE_CHECKING:
    from dualsl.models.model import Outputs

CHRF_BETA = 2  # how many times as much recall counts as precision
# Up to a comma outside brackets, so that `near[Paris, Texas]` is one item.
ITEM = re.compile(r"(?:\[[^\[\]]*\]|\([^()]*\)|[^,])+")


def comparable(outputs: "Outputs", references: References) -> list[tuple[str, list[str]]]:
    """Each answer and its references, in lower case wherever BLEU ignores case."""
    from dualsl.data.text.language import language_of_side

    side = references.side
    caseless = "languages" in side.facts and language_of_side(side).ignore_case
    cased: Callable[[str], str] = language_of_side(side).lower if caseless else str
    pairs = zip(outputs.answers, references.texts, strict=True)
    return [(cased(answer), list(map(cased, texts))) for answer, texts in pairs]


def percent_exact(outputs: "Outputs", references: References) -> list[float]:
    """Indentation apart, which one line of a source seldom tells."""
    pairs = comparable(outputs, references)
    return [100 * (answer.lstrip() in map(str.lstrip, texts)) for answer, texts in pairs]


def shared_items(outputs: "Outputs", references: References) -> np.ndarray:
    """200 times the items that both have, and the items of both: their ratio is F1 in per cent."""

    def counts(answer: str, reference: str) -> tuple[int, int]:
        ours, theirs = items_of(answer), items_of(reference)
        return 200 * (ours & theirs).total(), ours.total() + theirs.total()

    return nearest(comparable(outputs, references), counts, np.argmax)


def items_of(text: str) -> Counter[str]:
    return Counter(filter(None, map(str.strip, ITEM.findall(text))))


def word_edits(outputs: "Outputs", references: References) -> np.ndarray:
    return edits(comparable(outputs, references), str.split)


def character_edits(outputs: "Outputs", references: References) -> np.ndarray:
    return edits(comparable(outputs, references), str)


def edits(pairs: list[tuple[str, list[str]]], units: Callable[[str], Sequence[str]]) -> np.ndarray:
    """100 times the fewest insertions, deletions and substitutions, and the reference's length."""
    from rapidfuzz.distance import Levenshtein

    def counts(answer: str, reference: str) -> tuple[int, int]:
        wanted = units(reference)
        return 100 * Levenshtein.distance(units(answer), wanted), len(wanted)

    return nearest(pairs, counts, np.argmin)


def nearest(
    pairs: list[tuple[str, list[str]]],
    counts: Callable[[str, str], tuple[int, int]],
    pick: Callable,
) -> np.ndarray:
    """Each answer's counts against the reference whose ratio of them `pick` chooses."""
    rows = []
    for answer, texts in pairs:
        by_reference = np.array([counts(answer, text) for text in texts])
        rows.append(by_reference[pick(ratio(by_reference))])
    return np.array(rows)


def character_ngrams(outputs: "Outputs", references: References) -> np.ndarray:
    """For each order of chrF: the output's n-grams, the reference's, and those of both."""
    from sacrebleu.metrics.chrf import CHRF

    answers, texts = zip(*comparable(outputs, references), strict=True)
    return sacrebleu_statistics(CHRF(), answers, texts)


def chrf_of(totals: np.ndarray) -> np.ndarray:
    """As sacreBLEU computes it, over the orders that both texts are long enough for."""
    ours, theirs, shared = (totals[..., part::3] for part in range(3))
    orders = np.maximum(((ours > 0) & (theirs > 0)).sum(-1), 1)
    precision, recall = ((shared / np.maximum(all_, 1)).sum(-1) / orders for all_ in (ours, theirs))
    weight = CHRF_BETA**2
    return 100 * ratio(
        np.stack([(1 + weight) * precision * recall, weight * precision + recall], -1)
    )
