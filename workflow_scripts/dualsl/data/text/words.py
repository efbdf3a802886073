"""Text to words and back: Moses's rules, jieba for Chinese, and whole characters (grapheme
clusters) for other scripts that have no spaces.
"""

import re
from collections.abc import Callable, Sequence
from functools import cache, cached_property, lru_cache
from itertools import chain, islice
from typing import Any

from dualsl.data.text.language_tags import language_of
from dualsl.data.text.scripts import (
    CHARACTER,
    LETTER,
    UNSEEN,
    UNSPACED,
    UNSPACED_CHARACTER,
    WORD,
    pattern,
)

REMEMBERED = 2**19  # spellings
# Western letters and punctuation, which Moses never cuts wrongly.
WESTERN = re.compile("[ -~\xa1-\xac\xae-\xb6\xb8-\u017f\u2013-\u2026€]*")
PLAIN_WORD = re.compile("[A-Za-zÀ-ÖØ-öø-\u017fЁА-яё]+")
# The same for jieba.
PLAIN_CHINESE = re.compile("[ -~\u2013-\u2026\u3001-\u3011\u4e00-\u9fff！（），：；？]*")
# Moses has rules for their apostrophes, or the paper's BLEU splits there. Others keep them inside.
SPLIT_AT_APOSTROPHES = ("en", "fr", "it", "de")
LETTER_WITHOUT_CASE, SYMBOL = "א", "§"
SPACE_IN_UNSPACED = pattern(f"(?<={UNSPACED}) | (?={UNSPACED})")
NO_TEXT = dict.fromkeys(range(32), "") | UNSEEN  # Moses drops control characters too

Splitter = Callable[[str], list[str]]


class Remembered(dict[str, tuple[str, ...]]):
    """Each spelling's words. It is looked up for every word, where `lru_cache` is slower."""

    def __init__(self, split: Callable[[str], tuple[str, ...]]) -> None:
        self.split = split

    def __missing__(self, spelling: str) -> tuple[str, ...]:
        if len(self) >= REMEMBERED:
            self.clear()
        self[spelling] = words = self.split(spelling)
        return words


class Words:
    def __init__(self, language: str) -> None:
        self.language = language_of(language)
        self.split_spelling = lru_cache(REMEMBERED)(self._split_spelling)
        self.split_between_words = Remembered(
            lambda spelling: self._split_spelling("A", spelling, "A")
        ).__getitem__

    @cached_property
    def tokenizer(self) -> Any:
        from sacremoses import MosesTokenizer  # half a second, which subword models can save

        return MosesTokenizer(self.language)

    @cached_property
    def abbreviations(self) -> frozenset[str]:
        return frozenset(self.tokenizer.NONBREAKING_PREFIXES)

    @cached_property
    def detokenizer(self) -> Any:
        from sacremoses import MosesDetokenizer

        return MosesDetokenizer(self.language)

    @cached_property
    def unbreakable(self) -> Any:
        """Finds the words, and each other grapheme cluster, such as an emoji of several parts."""
        word = WORD
        if self.language not in SPLIT_AT_APOSTROPHES:
            word = f"{WORD}(?:['’‘](?={LETTER}){WORD})*"
        return pattern(rf"(?P<word>(?!\d\ufe0f?\u20e3){word})| |{CHARACTER}")

    def split(self, line: str) -> list[str]:
        """Moses is slow, so it is asked about each spelling once, with the context that matters."""
        spellings = line.split()
        if not line.isprintable():
            spellings = " ".join(spellings).translate(NO_TEXT).split()
        if self.language == "zh":
            return self.split_chinese(" ".join(spellings))
        if "'" in line and "' '" in (line := " ".join(spellings)):  # its rules reach across these
            return self.moses(line)
        if len(spellings) < 2:
            return list(self.split_in_place(spellings, 0)) if spellings else []
        first = self.split_in_place(spellings, 0)
        last = self.split_spelling("A", spellings[-1], "")
        parts = [first, *map(self.split_between_words, spellings[1:-1]), last]
        if line.count(".") > spellings[-1].count("."):
            for place, spelling in enumerate(spellings):
                if spelling[-1] == ".":
                    parts[place] = self.split_in_place(spellings, place)
        return list(chain.from_iterable(parts))

    def split_in_place(self, spellings: list[str], place: int) -> tuple[str, ...]:
        spelling = spellings[place]
        following = spellings[place + 1][0] if place + 1 < len(spellings) else ""
        after = self.stand_in(following) if spelling[-1] == "." else "A" * bool(following)
        return self.split_spelling("A" * (place > 0), spelling, after)

    @cached_property
    def stand_in(self) -> Any:
        """A full stop may belong to its word if a small letter or a digit follows."""

        def kind(character: str) -> str:
            if character.isascii() and character.isdigit():
                return "1"
            return character and ("a" if self.tokenizer.islower(character) else "A")

        return cache(kind)

    def _split_spelling(self, before: str, spelling: str, after: str) -> tuple[str, ...]:
        if PLAIN_WORD.fullmatch(spelling) or (spelling.isascii() and spelling.isalnum()):
            return (spelling,)
        if PLAIN_WORD.fullmatch(stem := spelling[:-1]):  # most of the rest, so worth a shortcut
            ends_sentence = after in ("", "A") and stem not in self.abbreviations
            if spelling[-1] in ",;:?!)" or (spelling[-1] == "." and ends_sentence):
                return stem, spelling[-1]
        words = self.moses(f"{before} {spelling} {after}")
        return tuple(words[len(before) : len(words) - len(after)])

    def tokenize(self, text: str) -> list[str]:
        return list(self.tokenizer.tokenize(text, escape=False))

    def moses(self, text: str) -> list[str]:
        apostrophes = self.language not in SPLIT_AT_APOSTROPHES and any(map(text.count, "'’‘"))
        if WESTERN.fullmatch(text) and not apostrophes:
            return self.tokenize(text)
        return self.split_disguised(text, self.tokenize, self.for_moses)

    def for_moses(self, character: str, in_word: bool) -> str:
        if in_word:
            return character if character in self.known_to_moses else LETTER_WITHOUT_CASE
        return character if character.isascii() else SYMBOL

    @cached_property
    def known_to_moses(self) -> frozenset[str]:
        return frozenset(self.tokenizer.IsAlnum)

    def split_chinese(self, text: str) -> list[str]:
        if PLAIN_CHINESE.fullmatch(text):
            return cut_chinese(text)
        return self.split_disguised(text, cut_chinese, for_jieba)

    def split_disguised(
        self, text: str, split: Splitter, disguise: Callable[[str, bool], str]
    ) -> list[str]:
        """`split` is shown a character that it knows for each one, and its cuts are made in `text`.

        Moses and jieba cut at every character that is strange to them, such as a joiner.
        """
        originals, shown = [], []
        for match in self.unbreakable.finditer(text):
            if match[0] == " ":
                shown.append(" ")
                continue
            for part in match["word"] or [match[0]]:  # a word's characters, or one whole cluster
                shown.append(disguise(part[0], bool(match["word"])))
                originals.append(part.rstrip())
        parts = iter(originals)
        return ["".join(islice(parts, len(token))) for token in split("".join(shown))]

    def join(self, words: Sequence[str]) -> str:
        return str(SPACE_IN_UNSPACED.sub("", self.detokenizer.detokenize(words, unescape=False)))


def cut_chinese(text: str) -> list[str]:
    import rjieba

    return " ".join(rjieba.cut(text)).split()


def for_jieba(character: str, in_word: bool) -> str:
    if character.isascii():
        return character if character.isalnum() or not in_word else "a"
    if in_word:
        return "a"
    return character if UNSPACED_CHARACTER.match(character) else SYMBOL
