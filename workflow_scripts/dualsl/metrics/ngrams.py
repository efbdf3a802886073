"""BLEU's statistics: the output's and the reference's length, then the matching n-grams and all
n-grams of each order. The tokenisers are imported late, since every run reads the list of metrics.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from dualsl.errors import UserError
from dualsl.metrics.metric import References

if TYPE_CHECKING:
    from sacrebleu.metrics.bleu import BLEU

    from dualsl.data.text.language import Language
    from dualsl.models.model import Outputs


def count_ngrams(
    hypotheses: Sequence[str],
    references: Sequence[Sequence[str]],
    lowercase: bool = False,
    tokeniser: str = "none",
) -> np.ndarray:
    """[examples, 10]. `references` holds those of each example, however many."""
    return sacrebleu_statistics(scorer(lowercase, tokeniser), hypotheses, references)


def sacrebleu_statistics(
    metric: Any, hypotheses: Sequence[str], references: Sequence[Sequence[str]]
) -> np.ndarray:
    """An example at a time, since sacreBLEU would pad all to the most references that any has."""
    if len(references) != len(hypotheses):
        raise UserError(f"{len(hypotheses)} hypotheses but {len(references)} references.")
    return np.array(
        [
            metric._extract_corpus_statistics([hypothesis], [[text] for text in texts])[0]
            for hypothesis, texts in zip(hypotheses, references, strict=True)
        ]
    )


def scorer(lowercase: bool, tokeniser: str) -> "BLEU":
    from sacrebleu.metrics.bleu import BLEU

    return BLEU(lowercase, force=True, tokenize=tokeniser)


def bleu_of(totals: np.ndarray) -> np.ndarray:
    """As multi-bleu.perl computes it, without smoothing."""
    length, reference = np.maximum(totals[..., 0], 1), totals[..., 1]
    precisions = totals[..., 2:6] / np.maximum(totals[..., 6:], 1)
    return 100 * precisions.prod(-1) ** 0.25 * np.exp(np.minimum(0, 1 - reference / length))


def smoothed_bleu_of(totals: np.ndarray) -> np.ndarray:
    """As sacreBLEU does: the nth order that has no match counts 2⁻ⁿ of one."""
    matches, smoothed = totals[..., 2:6], totals.astype(float)
    halved = 0.5 ** (matches == 0).cumsum(-1) * (totals[..., 6:] > 0) * (matches[..., :1] > 0)
    smoothed[..., 2:6] = np.where(matches > 0, matches, halved)
    return bleu_of(smoothed)


def language_of(references: References) -> "Language":
    from dualsl.data.text.language import language_of_side

    if "languages" not in references.side.facts:
        raise UserError("BLEU needs translation or pairs. Declare a Metric of your own.")
    return language_of_side(references.side)


def of_words(outputs: "Outputs", references: References, of_answers: bool = False) -> np.ndarray:
    """The references keep their rare words, so UNK earns nothing."""
    language = language_of(references)
    words = outputs.words(language.tokenise_for_bleu, of_answers)
    wanted = [list(map(language.tokenise_for_bleu, texts)) for texts in references.texts]
    return count_ngrams(words, wanted, language.ignore_case)


def of_words_with_unk_replaced(outputs: "Outputs", references: References) -> np.ndarray:
    return of_words(outputs, references, of_answers=True)


def of_raw_text(outputs: "Outputs", references: References) -> np.ndarray:
    return count_ngrams(outputs.predictions, references.texts, *raw_options(references))


def signature(references: References) -> str:
    bleu, counts = scorer(*raw_options(references)), set(map(len, references.texts))
    bleu.num_refs = counts.pop() if len(counts) == 1 else -1  # which it prints as `var`
    return str(bleu.get_signature())


def raw_options(references: References) -> tuple[bool, str]:
    language, firsts = language_of(references), [texts[0] for texts in references.texts]
    return language.ignore_case, sacrebleu_tokeniser(language.words.language, firsts)


def sacrebleu_tokeniser(language: str, references: list[str]) -> str:
    """Its default needs spaces between words, and its choice for Japanese needs MeCab."""
    from dualsl.data.text.scripts import UNSPACED_CHARACTER, pattern

    text = "".join(references)
    tibetan = pattern(r"\p{Tibetan}").findall(text)  # a dot ends its syllables, not a space
    unspaced = len(UNSPACED_CHARACTER.findall(text) + tibetan) > len(text) / 4
    return "zh" if language == "zh" else "char" if unspaced else "13a"
