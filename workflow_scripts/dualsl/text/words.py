"""Text to words and back: Moses's rules, jieba for Chinese, and characters for other scripts
that have no spaces.
"""

import re
from collections.abc import Sequence
from functools import cache, cached_property, lru_cache
from typing import Any

# Thai, Lao, Tibetan, Burmese, Khmer, kana and Han, with their full-width punctuation.
UNSPACED = "\u0e00-\u109f\u1780-\u17ff\u3001-\u30ff\u3400-\u9fff\uff01-\uff65"
UNSPACED_CHARACTER = re.compile(f"[{UNSPACED}]")
SPACE_IN_UNSPACED = re.compile(f"(?<=[{UNSPACED}]) | (?=[{UNSPACED}])")
CHINESE = ("zh", "zho", "cmn", "chi", "chinese")
REMEMBERED = 2**19  # spellings


class Words:
    def __init__(self, language: str) -> None:
        code = re.split("[-_]", language.lower())[0]  # of pt-BR or zh_Hans
        self.language = "zh" if code in CHINESE else code
        self.split_spelling = lru_cache(REMEMBERED)(self._split_spelling)

    @cached_property
    def tokenizer(self) -> Any:
        from sacremoses import MosesTokenizer  # half a second, which subword models can save

        return MosesTokenizer(self.language)

    @cached_property
    def detokenizer(self) -> Any:
        from sacremoses import MosesDetokenizer

        return MosesDetokenizer(self.language)

    def split(self, line: str) -> list[str]:
        """Moses is slow, so it is asked about each spelling once, with the context that matters."""
        if self.language == "zh":
            import rjieba

            return " ".join(rjieba.cut(line)).split()
        if not line.isascii():
            line = UNSPACED_CHARACTER.sub(r" \g<0> ", line)
        if "' '" in line or not line.isprintable():  # here its rules reach across spaces
            return list(self.tokenizer.tokenize(line, escape=False))
        spellings = line.split()
        words: list[str] = []
        for position, spelling in enumerate(spellings, 1):
            if spelling.isascii() and spelling.isalnum():
                words.append(spelling)
            else:
                following = spellings[position][0] if position < len(spellings) else ""
                after = self.stand_in(following) if spelling[-1] == "." else "A" * bool(following)
                words += self.split_spelling("A" * (position > 1), spelling, after)
        return words

    @cached_property
    def stand_in(self) -> Any:
        """A full stop may belong to its word if a small letter or a digit follows."""

        def kind(character: str) -> str:
            if character.isascii() and character.isdigit():
                return "1"
            return character and ("a" if self.tokenizer.islower(character) else "A")

        return cache(kind)

    def _split_spelling(self, before: str, spelling: str, after: str) -> list[str]:
        words: list[str] = self.tokenizer.tokenize(f"{before} {spelling} {after}", escape=False)
        return words[len(before) : len(words) - len(after)]

    def join(self, words: Sequence[str]) -> str:
        return SPACE_IN_UNSPACED.sub("", self.detokenizer.detokenize(words, unescape=False))
