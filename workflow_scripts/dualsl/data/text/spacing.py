"""The white space between words, as the training text has it: `l’homme`, `%s`, `oui ?`."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, pairwise, repeat
from pathlib import Path

from dualsl.data.text.scripts import UNSPACED_CHARACTER
from dualsl.data.text.words import Words
from dualsl.files import read_json, write_json

PUNCTUATION = re.compile(r"[^\w ]")
LINES_A_MARK = 150  # from which the spacing around one mark of punctuation is learnt
QUOTES = ('"', "'")  # the same mark opens and closes


def spacing_file(folder: Path, side: str) -> Path:
    return folder / f"vocabulary.{side}.spacing.json"


class Spacing:
    """Rules for a pair of words, or for their kinds. Where none applies, Moses decides."""

    def __init__(self, words: Words, rules: dict[str, str]) -> None:
        self.words, self.rules = words, rules

    @classmethod
    def learn(cls, words: Words, lines: Iterable[str]) -> "Spacing":
        seen: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        for line in instructive(lines):
            tokens = words.split(line)
            for context, gap in zip(contexts(tokens), gaps_in(line, tokens), strict=False):
                seen[context][gap] += 1
        by_kinds: dict[str, Counter[str]] = defaultdict(Counter)
        for (_, kinds), gaps in seen.items():
            by_kinds[kinds].update(gaps)
        rules = {kinds: usual(gaps) for kinds, gaps in by_kinds.items()}
        for (pair, kinds), gaps in seen.items():
            if usual(gaps) != rules[kinds]:
                rules[pair] = usual(gaps)
        return cls(words, {key: gap for key, gap in rules.items() if gap is not None})

    @classmethod
    def load(cls, words: Words, folder: Path, side: str) -> "Spacing":
        path = spacing_file(folder, side)
        return cls(words, read_json(path)["rules"] if path.exists() else {})

    def save(self, folder: Path, side: str) -> None:
        write_json(spacing_file(folder, side), {"rules": self.rules})

    def join(self, tokens: Sequence[str]) -> str:
        gaps = [self.rules.get(pair, self.rules.get(kinds)) for pair, kinds in contexts(tokens)]
        if None in gaps:
            by_moses = chain(gaps_in(self.words.join(tokens), tokens), repeat(" "))
            gaps = [
                other if gap is None else gap for gap, other in zip(gaps, by_moses, strict=False)
            ]
        return "".join(f"{gap}{token}" for gap, token in zip(["", *gaps], tokens, strict=False))


def instructive(lines: Iterable[str]) -> Iterator[str]:
    """Those with a mark that has not been seen often yet."""
    counts: Counter[str] = Counter()
    for line in lines:
        marks = {"", *PUNCTUATION.findall(line)}  # the first lines count even without a mark
        if any(counts[mark] < LINES_A_MARK for mark in marks):
            counts.update(marks)
            yield line


def usual(gaps: Counter[str]) -> str | None:
    """The commonest, unless the text often has another, or it may be one slip."""
    gap, count = gaps.most_common(1)[0]
    return gap if count > 1 and count >= 0.8 * gaps.total() else None


def contexts(tokens: Sequence[str]) -> Iterator[tuple[str, str]]:
    """For each gap: the two words, and the kinds of character that face it."""
    described, quoting = [], set[str]()
    for token in tokens:
        if token in QUOTES:
            quoting ^= {token}
            name = token + ("open" if token in quoting else "close")
            described.append((name, name, name))
        else:
            described.append((token, kind_of(token[0]), kind_of(token[-1])))
    for (left, _, last), (right, first, _) in pairwise(described):
        yield f"words {left} {right}", f"kinds {last} {first}"


@cache
def kind_of(character: str) -> str:
    if not character.isalnum():
        return character
    return "0" if character.isdigit() else "字" if UNSPACED_CHARACTER.match(character) else "a"


def gaps_in(line: str, tokens: Sequence[str]) -> Iterator[str]:
    """What stands between the tokens in the line, for as long as that is only white space."""
    end = line.find(tokens[0]) + len(tokens[0]) if tokens else 0
    for token in tokens[1:]:
        start = line.find(token, end)
        if start < 0 or line[end:start].strip():
            return
        yield line[end:start]
        end = start + len(token)
