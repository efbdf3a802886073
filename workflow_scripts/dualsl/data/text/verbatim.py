"""Words and characters that give their text back exactly, white space and all."""

from collections.abc import Sequence
from itertools import pairwise

from dualsl.data.text.scripts import CHARACTER, LETTER, WORD, pattern

# A name in code, such as `max_length`, is one word.
NAME = rf"(?:{WORD}|_)+"
STARTS_NAME = pattern(f"{LETTER}|_")
TOKEN = pattern(rf"{NAME}|\s*+(?!{LETTER}|_){CHARACTER}(?:\s+(?={LETTER}|_))?|\s+")
ONE_CHARACTER = pattern(CHARACTER)


def is_word(token: str) -> bool:
    return bool(STARTS_NAME.match(token))


class VerbatimWords:
    """Words are bare, so that each is the same token wherever it is copied to. Any other
    character carries the white space around it, and one space between two words is left out.
    """

    def split(self, line: str) -> list[str]:
        return [token for token in TOKEN.findall(line) if token != " "]

    def join(self, tokens: Sequence[str]) -> str:
        spaced = (
            " " * (is_word(before) and is_word(token)) + token
            for before, token in pairwise(["", *tokens])
        )
        return "".join(spaced).rstrip()


class Characters:
    """As readers see them: an accent stays with its letter."""

    def split(self, line: str) -> list[str]:
        return list(ONE_CHARACTER.findall(line))

    def join(self, tokens: Sequence[str]) -> str:
        return "".join(tokens).rstrip()
