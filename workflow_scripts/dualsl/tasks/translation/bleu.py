"""BLEU as the paper measures it."""

from collections.abc import Sequence

import numpy as np
from sacrebleu.metrics.bleu import BLEU, BLEUScore

from dualsl.errors import UserError


def tokenised_bleu(
    hypotheses: Sequence[str], references: Sequence[Sequence[str]], lowercase: bool = False
) -> BLEUScore:
    """What multi-bleu.perl gives for text that is already tokenised: no smoothing.

    `references` holds one or more whole sets, each with a line for every hypothesis.
    """
    for lines in references:
        if len(lines) != len(hypotheses):
            raise UserError(f"{len(hypotheses)} hypotheses but {len(lines)} references.")
    return scorer(lowercase).corpus_score(hypotheses, references)


def scorer(lowercase: bool) -> BLEU:
    return BLEU(lowercase=lowercase, force=True, tokenize="none", smooth_method="none")


def bleu_statistics(
    hypotheses: Sequence[str], references: Sequence[Sequence[str]], lowercase: bool
) -> np.ndarray:
    """[lines, 10]: the two lengths, then the matching n-grams and all n-grams of each order."""
    score = scorer(lowercase).corpus_score
    lines = (
        score([hypothesis], [[line] for line in own])
        for hypothesis, *own in zip(hypotheses, *references, strict=True)
    )
    return np.array([[each.sys_len, each.ref_len, *each.counts, *each.totals] for each in lines])
