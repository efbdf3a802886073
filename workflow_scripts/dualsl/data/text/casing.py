"""Unicode's lower case and case folding, with one exception: the Turkic dotted and dotless I."""

import re
import unicodedata
from collections.abc import Iterable

TURKIC_LANGUAGES = ("tr", "az", "crh", "gag")
FINAL_SIGMA = re.compile(r"(?<=\w)σ\b")


def lower(text: str, turkic: bool) -> str:
    if turkic:
        text = text.replace("I", "ı")
    return text.lower().replace("i\u0307", "i")  # `lower` gives İ a second dot


def fold(text: str, turkic: bool) -> str:
    """One legible form for every way to capitalise the text: `Straße` and `STRASSE` → `strasse`."""
    text = lower(text, turkic)
    if text.isascii():
        return text
    text = unicodedata.normalize("NFC", text.casefold())
    return FINAL_SIGMA.sub("ς", text) if "σ" in text else text


def is_turkic(texts: Iterable[str]) -> bool:
    """For text of no stated language. In Turkish, about one i in three is ı or İ."""
    turkish = usual = 0
    for text in texts:
        turkish += text.count("ı") + text.count("İ")
        usual += text.count("i") + text.count("I")
    return 10 * turkish > usual
