"""A made-up pair of languages whose marginals and conditionals are known exactly.

A sentence is a walk over meanings. Each language words each meaning in one of two ways, some words
serve two meanings, and y puts its first two words the other way round.
"""

import zlib
from collections.abc import Sequence
from itertools import product

import numpy as np

Words = Sequence[int]


class LanguagePair:
    def __init__(self, name: str, meanings: int = 16, lengths: range = range(4, 8)) -> None:
        random = np.random.default_rng(zlib.crc32(name.encode()))
        self.lengths = lengths
        self.first = np.full(meanings, 1 / meanings)
        self.next = random.dirichlet(np.full(meanings, 0.3), meanings)
        self.wording: dict[str, np.ndarray] = {}  # P(word | meaning), [meanings, words]
        for side in "xy":
            usual = np.eye(meanings)[random.permutation(meanings)]
            self.wording[side] = 0.95 * usual + 0.05 * np.roll(usual, 1, axis=0)
        self.spelling = {
            "x": ["".join(parts) for parts in product("bdklmnst", "aeiou", ["n", "ra"])],
            "y": ["".join(parts) for parts in product("fghprvwz", "aeiou", ["sh", "li"])],
        }
        for words in self.spelling.values():
            random.shuffle(words)

    def sample(self, random: np.random.Generator) -> tuple[Words, Words]:
        def draw(probs: np.ndarray) -> int:
            return int(probs.cumsum()[:-1].searchsorted(random.random()))

        walk = [draw(self.first)]
        for _ in range(random.integers(self.lengths.start, self.lengths.stop) - 1):
            walk.append(draw(self.next[walk[-1]]))
        x, y = ([draw(self.wording[side][meaning]) for meaning in walk] for side in "xy")
        return x, reorder("y", y)

    def spell(self, side: str, words: Words) -> str:
        return " ".join(self.spelling[side][word] for word in words) + "."

    def log_marginal(self, side: str, words: Words) -> float:
        belief = self.first
        for word in reorder(side, words):
            belief = (belief * self.wording[side][:, word]) @ self.next
        return float(np.log(belief.sum() / len(self.lengths)))

    def log_conditional(self, side: str, words: Words, given: Words) -> float:
        """log P(words | given), word by word, from the posterior over the walk."""
        other = "y" if side == "x" else "x"
        # evidence[t] is the likelihood of the given words from t on, for each meaning at t.
        evidence = [self.wording[other][:, word] for word in reorder(other, given)]
        for position in reversed(range(len(evidence) - 1)):
            evidence[position] = evidence[position] * (self.next @ evidence[position + 1])
        total, moves, belief = 0.0, self.first[None], np.ones(1)
        for word, likelihood in zip(reorder(side, words), evidence, strict=True):
            moves = moves * likelihood
            belief = belief @ (moves / moves.sum(1, keepdims=True)) * self.wording[side][:, word]
            total += np.log(belief.sum())
            moves, belief = self.next, belief / belief.sum()
        return float(total)


def reorder(side: str, words: Words) -> Words:
    """From the order of the walk to the side's own, or back."""
    return [words[1], words[0], *words[2:]] if side == "y" else words
