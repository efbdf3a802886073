"""Settings that the text tasks share."""

from typing import Annotated

from pydantic import AfterValidator, Field, PositiveInt

from dualsl.training.settings import Fraction, Strict

VocabularySize = Annotated[int, Field(ge=4, le=1_000_000)]


def check_rising(cutoffs: tuple[int, ...]) -> tuple[int, ...]:
    if list(cutoffs) != sorted(set(cutoffs)):
        raise ValueError("cutoffs must rise")
    return cutoffs


# The word ranks at which the softmax's clusters start. The three marks stay before them.
Cutoffs = Annotated[tuple[Annotated[int, Field(ge=3)], ...], AfterValidator(check_rising)]


class LanguageModel(Strict):
    embedding: PositiveInt
    hidden: PositiveInt
    dropout: Fraction = 0.0
    tied: bool = False  # the softmax shares the embedding's matrix
    cutoffs: Cutoffs = ()
