"""The tokenisers of format 1. A stored model must read text as it did in training."""

import html
import re

from dualsl.data.text.words import Words, cut_chinese

TOKENISER = 2  # the fact `tokeniser` of all later data. Format 1 has no such fact

UNSPACED = "\u0e00-\u109f\u1780-\u17ff\u3001-\u30ff\u3400-\u9fff\uff01-\uff65"
MARKS = r"[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff]"
LETTERS = rf"(?:[^\W{UNSPACED}]|{MARKS})+"


def is_format1(facts: dict) -> bool:
    return facts.get("tokeniser", 1) == 1


class Format1Words(Words):
    def __init__(self, language: str) -> None:
        super().__init__(language)
        code = re.split("[-_]", language.lower())[0]
        self.language = "zh" if code in ("zh", "zho", "cmn", "chi", "chinese") else code

    def split(self, line: str) -> list[str]:
        if self.language == "zh":
            return cut_chinese(" ".join(line.split()))
        return self.tokenize(re.sub(f"[{UNSPACED}]", r" \g<0> ", line))


def review_words(review: str) -> list[str]:
    text = re.sub(r"(?i)</?[a-z][a-z0-9]*\s*/?>", " ", review)
    text = html.unescape(text).lower().replace("’", "'")
    return re.findall(rf"{LETTERS}(?:'{LETTERS})*|\.{{2,}}|\S", text)
