"""BLEU as the paper measures it."""

from collections.abc import Sequence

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
    scorer = BLEU(lowercase=lowercase, force=True, tokenize="none", smooth_method="none")
    return scorer.corpus_score(hypotheses, references)
