"""The dictionary for UNK replacement, learnt from the training pairs.

A word's entry is the target word with the highest Dice coefficient, where words at like places in
a pair count more. Each word is judged by a few of its occurrences, so the cost follows the number
of distinct words, not the corpus, and rare words are covered as well as common ones.
"""

from collections.abc import Iterator

import numpy as np

from dualsl.data.parallel.numbering import BLOCK, Draft, blocks

MAX_ENTRIES = 500_000
OCCURRENCES = 30
DIAGONAL = 2  # how fast a word's weight falls with its distance from the diagonal


def is_translated(word: str) -> bool:
    """Names and numbers are copied. Scripts without capitals are translated."""
    return word[0].isalpha() and not word[0].isupper()


def learn(
    source: Draft, target: Draft, rows: np.ndarray, counts: tuple[np.ndarray, np.ndarray]
) -> Iterator[tuple[str, str]]:
    words, pairs, places = occurrences(source, rows, counts[0])
    sampled = np.bincount(words, minlength=len(source.tokens))
    # Each slice holds all the occurrences of its words.
    cuts = np.unique(np.searchsorted(words, words[::BLOCK]))
    for part in np.split(np.arange(len(words)), cuts[1:]) if len(words) else ():
        partners, owners, positions = target.gather(pairs[part])
        distances = (positions + 0.5) / target.lengths[pairs[part]][owners] - places[part][owners]
        keys = words[part][owners].astype(np.int64) * len(target.tokens) + partners
        keys, which = np.unique(keys, return_inverse=True)
        word, partner = np.divmod(keys, len(target.tokens))
        met = np.bincount(which, np.exp(-DIAGONAL * abs(distances))) / sampled[word]
        word_count, partner_count = counts[0][word], counts[1][partner]
        dice = np.minimum(met * word_count, partner_count) / (word_count + partner_count)
        order = np.lexsort((-dice, word))
        best = order[np.unique(word, return_index=True)[1]]
        for entry, translation in zip(word[best].tolist(), partner[best].tolist(), strict=True):
            yield source.tokens[entry], target.tokens[translation]


def occurrences(source: Draft, rows: np.ndarray, counts: np.ndarray) -> list[np.ndarray]:
    """The first few of each word, sorted by word: its number, its row, and its place in 0 to 1."""
    candidates = np.flatnonzero(np.fromiter(map(is_translated, source.tokens), bool))
    wanted = np.zeros(len(counts), np.int64)
    wanted[candidates[np.argsort(-counts[candidates], kind="stable")[:MAX_ENTRIES]]] = OCCURRENCES
    found = []
    for block in blocks(rows):
        words, owners, places = source.gather(block)
        kept = np.flatnonzero(wanted[words] > 0)
        kept = kept[np.argsort(words[kept], kind="stable")]
        ranks = np.arange(len(kept)) - np.searchsorted(words[kept], words[kept])
        kept = kept[ranks < wanted[words[kept]]]
        np.subtract.at(wanted, words[kept], 1)
        pairs = block[owners[kept]]
        found.append((words[kept], pairs, np.float32((places[kept] + 0.5) / source.lengths[pairs])))
    columns = [np.concatenate(column) for column in zip(*found, strict=True)]
    order = np.argsort(columns[0], kind="stable")
    return [column[order] for column in columns]
