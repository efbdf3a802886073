"""A review's words."""

import re
from collections.abc import Callable
from functools import partial

from dualsl.data.readers.lines import one_line
from dualsl.data.sides import Side
from dualsl.data.text import format1
from dualsl.data.text.casing import fold
from dualsl.data.text.markup import strip_markup
from dualsl.data.text.scripts import CHARACTER, UNSEEN, WORD, pattern

PART = rf"(?:{WORD}|_)+"
TOKEN = pattern(rf"(?!\d\ufe0f?\u20e3){PART}(?:'{PART})*|\.{{2,}}|(?=\S){CHARACTER}")
ASCII_TOKEN = re.compile(r"\w+(?:'\w+)*|\.{2,}|\S")  # the same, faster
RESPELT = UNSEEN | {0xAD: "", 0x2060: "", ord("’"): "'", ord("‘"): "'"}  # with soft hyphens
RESPELLING = re.compile(f"[{''.join(map(chr, RESPELT))}]")  # faster than `str.translate`


def tokenise(review: str, limit: int | None = None, turkic: bool = False) -> list[str]:
    """Case-folded words and punctuation, without markup. Unspaced scripts go by character."""
    text = strip_markup(review)
    if not text.isascii():
        text = RESPELLING.sub(lambda match: RESPELT[ord(match[0])], text)
    text = fold(text, turkic)
    if text.isascii():
        words = ASCII_TOKEN.findall(text)
    else:
        words = [
            word
            for part in text.split()
            for word in ([part] if part.isascii() and part.isalpha() else TOKEN.findall(part))
        ]
    return shorten(words, limit)


def tokeniser_for(facts: dict) -> Callable[[str], list[str]]:
    """That of prepared data, or of a finished model."""
    if format1.is_format1(facts):
        return lambda review: shorten(format1.review_words(review), facts["max_length"])
    return partial(tokenise, limit=facts["max_length"], turkic=facts["turkic"])


def encode_document(side: Side, text: str) -> list[int]:
    return side.vocabulary.encode(tokeniser_for(side.facts)(one_line(text)))


def shorten(words: list[str], limit: int | None) -> list[str]:
    """Keeps the opening and, mostly, the close, where reviews give their verdict."""
    if limit is None or len(words) <= limit:
        return words
    opening = limit // 4
    return words[:opening] + words[opening - limit :]
