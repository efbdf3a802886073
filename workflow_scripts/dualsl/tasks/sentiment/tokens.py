"""A review's words."""

import html
import re
import sys

from dualsl.text.words import UNSPACED

MARKUP = re.compile(r"</?[a-z][a-z0-9]*\s*/?>", re.IGNORECASE)
# With the vowel signs of Arabic, Hebrew and the Indian scripts, which are not \w.
LETTERS = (
    rf"(?:[^\W{UNSPACED}]|[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff])+"
)
WORD = re.compile(rf"{LETTERS}(?:'{LETTERS})*|\.{{2,}}|\S")
ASCII_WORD = re.compile(r"\w+(?:'\w+)*|\.{2,}|\S")  # the same, faster


def tokenise(review: str, limit: int | None = None) -> list[str]:
    """Lower-cased words and punctuation, without markup. Scripts without spaces go by character."""
    text = html.unescape(MARKUP.sub(" ", review)).lower().replace("’", "'")
    words = (ASCII_WORD if text.isascii() else WORD).findall(text)
    return list(map(sys.intern, shorten(words, limit)))


def shorten(words: list[str], limit: int | None) -> list[str]:
    """Keeps the opening and, mostly, the close, where reviews give their verdict."""
    if limit is None or len(words) <= limit:
        return words
    opening = limit // 4
    return words[:opening] + words[opening - limit :]
