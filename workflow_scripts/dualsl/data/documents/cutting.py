"""One cut of a long text for all models, where some read it with tokenisers of their own."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from dualsl.data.documents.tokens import shorten, tokeniser_for
from dualsl.data.prepared import PRETRAINED
from dualsl.data.readers.lines import one_line, single_spaced
from dualsl.data.sides import Side
from dualsl.data.text.markup import strip_markup
from dualsl.data.text.pretrained import limited_tokenisers
from dualsl.data.text.scripts import pattern

PART = pattern(r"(?:(?!\s)\X){1,20}\s*")  # a word, or a stretch of a script without spaces
REMEMBERED = 5000  # texts
PROMPT_SHARE = 0.06  # of a model's positions, left for its prompt and its special tokens


def cutter_for(folder: Path, facts: dict) -> Callable[[str], str]:
    """Without pretrained models, the raw text stays whole and only its tokens are cut."""
    if not (folders := tuple(sorted(folder.glob(f"{PRETRAINED}/*")))):
        return one_line
    tokenise, most = tokeniser_for(facts | {"max_length": None}), facts["max_length"]
    tokenisers = limited_tokenisers(folders)

    def excess(text: str) -> float:
        """By what factor it is too long for some model."""
        if most and (factor := len(tokenise(text)) / most) > 1:
            return factor
        return max(
            len(tokeniser.encode(text, verbose=False)) / (limit * (1 - PROMPT_SHARE))
            for tokeniser, limit in tokenisers
        )

    def cut(raw: str) -> str:
        text = single_spaced(strip_markup(raw))
        parts = PART.findall(text)
        kept = len(parts)
        while kept > 1 and (factor := excess(text)) > 1:
            kept = max(1, int(kept / factor))
            text = "".join(shorten(parts, kept)).rstrip()
        return text

    return cut


@lru_cache(2)
def cutter_of(side: Side) -> Callable[[str], str]:
    """Each new text is cut once for its tokens, and again whenever a model reads it."""
    return lru_cache(REMEMBERED)(cutter_for(side.folder, side.facts))
