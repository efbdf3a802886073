"""Vocabularies and training data from which a model learns to copy words that it never saw.

A word outside the vocabulary is read as one of many placeholders, the same on both sides. A model
that writes a placeholder so names the word of its source that belongs there.
"""

from collections import Counter

import numpy as np

from dualsl.data.parallel.numbering import Draft, blocks
from dualsl.data.text.verbatim import is_word

PLACEHOLDERS = 100


def common_tokens(counts: list[dict[str, int]], min_count: int) -> list[dict[str, int]]:
    """Each side's counts, without the words that are rare on both sides together."""
    both = Counter(counts[0]) + Counter(counts[1])
    rare = {token for token, count in both.items() if count < min_count and is_word(token)}
    return [{token: side[token] for token in side.keys() - rare} for side in counts]


def hide_shared_words(drafts: list[Draft], rows: np.ndarray, share: float) -> None:
    """In that share of the pairs, hides half of the words that both sides have, on both sides.

    Otherwise, data whose names all recur would never show the model a name to copy.
    """
    draws = np.random.default_rng(0)
    common = set(drafts[0].tokens) & set(drafts[1].tokens)
    shared = {word: number for number, word in enumerate(sorted(filter(is_word, common)), 1)}
    as_shared = [np.array([shared.get(token, 0) for token in draft.tokens]) for draft in drafts]
    for draft in drafts:
        draft.hidden = np.zeros(len(draft.values), bool)
    for block in blocks(rows[draws.random(len(rows)) < share]):
        keys, positions = [], []  # a key stands for one shared word in one pair
        for draft, numbers in zip(drafts, as_shared, strict=True):
            tokens, owners, places = draft.gather(block)
            words = numbers[tokens]
            keys.append((owners * (len(shared) + 1) + words)[words > 0])
            positions.append((draft.starts[block][owners] + places)[words > 0])
        on_both = np.intersect1d(*keys)
        chosen = on_both[draws.random(len(on_both)) < 0.5]
        for draft, side_keys, side_positions in zip(drafts, keys, positions, strict=True):
            draft.hidden[side_positions] = np.isin(side_keys, chosen)  # type: ignore[index]
