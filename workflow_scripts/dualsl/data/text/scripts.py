"""What makes a word in any script, as classes of characters for the `regex` library."""

import regex

# Scripts without spaces between words (Thai, Lao, Burmese, Khmer and their kin, Han, kana), with
# their full-width punctuation.
UNSPACED = (
    r"[\p{Line_Break=Complex_Context}\p{Han}\p{Hiragana}\p{Katakana}\p{Yi}"
    r"[\u3001-\u30ff\uff01-\uff0f\uff1a-\uff20\uff5b-\uff9f]]"
)
LETTER = rf"[[\p{{L}}\p{{N}}\p{{Word_Break=ALetter}}]--{UNSPACED}--\p{{Extended_Pictographic}}]"
# Vowel signs, accents and joiners, which belong to the character before them.
ATTACHED = r"[\p{Word_Break=Extend}\p{Word_Break=ZWJ}]"
# Inside a word if letters stand on both sides: a soft hyphen, Catalan's ·, Hebrew's quote marks.
CONNECTOR = (
    r"(?:[[\p{Word_Break=Format}\p{Word_Break=MidLetter}]--[:\uff1a]]"
    r'|(?<=\p{Hebrew})"(?=\p{Hebrew}))'
)
WORD = rf"{LETTER}(?:{LETTER}|{ATTACHED}|{CONNECTOR}+(?={LETTER}))*"

# A character as readers see it. Unicode's clusters leave out some of Burmese's vowel signs.
CHARACTER = r"\X\p{M}*"
# Marks of direction and the like, which no reader sees.
UNSEEN = dict.fromkeys(
    [0x61C, 0x200E, 0x200F, *range(0x202A, 0x202F), *range(0x2066, 0x206A), 0xFEFF], ""
)
UNSEEN[0x200B] = " "  # a space without width


def pattern(text: str) -> regex.Pattern:
    return regex.compile(text, regex.V1)


UNSPACED_CHARACTER = pattern(UNSPACED)
